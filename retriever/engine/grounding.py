"""One turn with goals or knowledge: the further lines that it looks at, and how each would be said."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice

import numpy as np

from indexes.codes import Floats, Rows, best
from retriever.engine.bank import Bank
from retriever.engine.marked import Marked
from retriever.engine.queries import Reply, Turn
from retriever.grounding.cues import Scene
from retriever.grounding.leading import Aim, aim_of, updated
from retriever.grounding.lines import ANY
from retriever.grounding.plan import UNKNOWN, Plan
from retriever.grounding.saying import Saying, Speaker
from retriever.grounding.units import skeleton
from retriever.models.model import Context, Model

_WANTED, _MOST_TRIED = 10, 100  # lines of each group
_LIKE_AIM, _UNRELATED = 25.0, 0.3
_UNSURE = {"en": "Sorry, I don't know.", "zh": "抱歉，我不知道。"}


class Grounding:
    def __init__(
        self, model: Model, bank: Bank, marked: Marked, turn: Turn, scene: Scene, context: Context
    ) -> None:
        self._bank, self._marked, self._turn, self._context = bank, marked, turn, context
        self._vectors = model.encoder.vectors
        if scene.grounds.goals or scene.grounds.knowledge:
            marked.warn_if_none()
        self.plan = Plan(scene, context.picks, self._vectors)
        self._speaker, self._sayings = Speaker(self.plan, turn.persona), dict[int, Saying | None]()

    def saying(self, row: int) -> Saying | None:
        if row not in self._sayings:
            self._sayings[row] = self._speaker.saying(self._marked.line(row))
        return self._sayings[row]

    @cached_property
    def rows(self) -> Rows:
        """Marked lines that can state the likely facts, or serve the goal."""
        return np.fromiter(chain(*map(self._usable, self._groups())), np.int64)

    @cached_property
    def aims(self) -> Floats | None:
        """Vectors that plain lines should be like: failing a line that does what is needed, the last."""
        plan = self.plan
        if self._marked.is_whole:
            return None
        if plan.is_owed:
            return self._vectors([*map(" ".join, islice(plan.facts, 1)), _UNSURE[self._turn.language]])
        return (
            self._vectors([f"{plan.step.kind} {plan.step.topic or ''}"])
            if plan.step and plan.must_open
            else None
        )

    def bonuses(self, sayings: Sequence[Saying], vectors: Floats) -> Floats:
        bonuses = np.array([saying.bonus for saying in sayings], np.float32)
        return (
            bonuses
            if self.aims is None
            else bonuses + _LIKE_AIM * (vectors @ self.aims[-1] - _UNRELATED).clip(0)
        )

    def for_catalog(self) -> Turn:
        """The catalogue fills a recommendation that has no topic, and keeps out of the plan's own turns."""
        step, query = self.plan.step, self._turn.query
        if query.recommend is not None or not (self.plan.needs_fact or self.plan.must_open):
            return self._turn
        is_open = bool(step and not step.topic and aim_of(step.kind) is Aim.RECOMMEND)
        return replace(self._turn, query=replace(query, recommend=is_open and not self.plan.needs_fact))

    def completed(self, reply: Reply) -> Reply:
        """With the goal, and the profile as it now stands."""
        if not (progress := self.plan.scene.progress):
            return reply
        profile = updated(self._turn.profile, progress.verdicts, self._turn.language)
        return replace(reply, goal=reply.goal or self.plan.step, profile=profile)

    def _groups(self) -> Iterator[Rows]:
        marked, facts, step = self._marked, self.plan.facts, self.plan.step
        yield from map(
            marked.resting_on, (*facts, *dict.fromkeys(skeleton(fact.predicate) for fact in facts))
        )
        if facts:
            yield marked.resting_on(ANY)
        if self.plan.is_owed:
            yield marked.serving(UNKNOWN)
        if step:
            yield from map(marked.serving, {step.kind, aim_of(step.kind).name})

    def _usable(self, rows: Rows) -> Iterator[int]:
        if not len(rows := rows[self._bank.passes(rows, self._turn.among)]):
            return iter(())
        scores = self._bank.scores(self._context.query, rows)
        return islice(filter(self.saying, rows[best(scores, _MOST_TRIED)].tolist()), _WANTED)

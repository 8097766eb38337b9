"""What one turn should do: which goal it serves and which fact it states, with their chances."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from corpora.grounds import Fact
from corpora.languages import language_of
from corpora.names import name_key
from retriever.grounding.cues import Scene
from retriever.grounding.leading import Aim, aim_of
from retriever.grounding.picking import Floats, Picker, Vectors

UNKNOWN = "unknown"  # the kind of a line that owns up to having no answer

_MOST_FACTS, _LEAST_CHANCE = 4, 0.03
_HINT = 0.7  # the say of a grounded model among the facts that rules allow


@dataclass(frozen=True, slots=True)
class Step:
    """The goal that a reply serves."""

    number: int  # from 1
    kind: str
    topic: str | None
    is_met: bool = False  # only the last can be, since the others are left once they are


class Plan:
    def __init__(self, scene: Scene, picks: Floats | None, vectors: Vectors) -> None:
        """`picks` are a grounded model's. Rules decide without them, or where they plainly err."""
        self.scene, progress = scene, scene.progress
        picker = Picker(scene, vectors if picks is None else None)
        self.is_learned = picks is not None and not (self.is_in_one_language and picker.overrules(picks))
        self.is_unanswered = not self.is_learned and picker.is_unanswered
        if picks is not None and self.is_learned:
            chances = np.exp(np.append(picks[0], picks[scene.fact_slots]))
        else:
            logits = np.append(
                0, picker.logits + (0 if picks is None else _HINT * picks[scene.fact_slots].clip(-10))
            )
            chances = np.exp(logits - np.logaddexp.reduce(logits))
        by_rule = np.arange(len(scene.grounds.goals)) == (progress.goal if progress else 0)
        self.goals = 1.0 * by_rule if picks is None else np.exp(picks[scene.goal_slots])
        order = np.argsort(-chances[1:], kind="stable").tolist()
        self.ranked = [scene.grounds.knowledge[row] for row in order]
        self.facts: dict[Fact, float] = {
            fact: float(chances[1 + row])
            for fact, row in zip(self.ranked[:_MOST_FACTS], order, strict=False)
            if chances[1 + row] > _LEAST_CHANCE
        }
        self.no_fact = float(chances[0])
        self.needs_fact = self.no_fact < 0.5
        self._kinds: dict[str, tuple[float, Step | None]] = {}

    @cached_property
    def is_in_one_language(self) -> bool:
        """If not, the conversation has the grounds' subjects under other names."""
        grounds, language = self.scene.grounds, language_of(" ".join(self.scene.history[-3:]))
        names = chain((goal.kind for goal in grounds.goals), (fact.predicate for fact in grounds.knowledge))
        return language is None or language in map(language_of, names)

    @cached_property
    def step(self) -> Step | None:
        """The likeliest goal."""
        return self._step(int(self.goals.argmax())) if len(self.goals) else None

    @cached_property
    def must_open(self) -> bool:
        """The goal is yet to be brought up, and the user is not waiting for a fact about something else."""
        step, progress = self.step, self.scene.progress
        if not step or not progress or step.is_met or self.is_unanswered:
            return False
        if not step.topic:
            return not self.is_learned and not progress.replies and not self.needs_fact
        if self.is_learned and not self.is_in_one_language:
            return False
        is_raised = progress.is_raised if progress.goal == step.number - 1 else step.topic in self.scene.said
        is_awaited = self.needs_fact and (step.topic not in self.ranked[0] or not self.is_learned)
        return (
            not is_raised and not is_awaited and (aim_of(step.kind) is not Aim.OTHER or not self.is_learned)
        )

    @property
    def is_owed(self) -> bool:
        """An answer is, so that any other number or name would be taken for it."""
        return self.needs_fact or self.is_unanswered

    def of_kind(self, kind: str) -> tuple[float, Step | None]:
        """The chance that a line of that kind suits the goal, and the goal that it would serve."""
        if name_key(kind) == UNKNOWN:
            return float(self.is_owed), self.step
        if not self.step:
            return 1.0, None
        if kind not in self._kinds:
            names = (
                (name_key(goal.kind), aim_of(goal.kind).name.lower()) for goal in self.scene.grounds.goals
            )
            chances = self.goals * [name_key(kind) in own for own in names]
            self._kinds[kind] = (chances.sum(), self._step(int(chances.argmax())) if chances.any() else None)
        return self._kinds[kind]

    def _step(self, number: int) -> Step:
        progress, (kind, topics) = self.scene.progress, self.scene.grounds.goals[number]
        assert progress
        topic = progress.topic if number == progress.goal else next(iter(topics), None)
        if number < progress.goal:
            topic = next((own for own in topics[::-1] if own in self.scene.said), topic)
        if self.is_learned and self.needs_fact and not self.is_in_one_language:
            topic = next((own for own in topics if own in self.ranked[0]), topic)
        return Step(number + 1, kind, topic, progress.is_over and number == progress.goal)

"""How a line would be said in one turn: refilled if need be, or not at all if it lacks support."""

from collections import defaultdict
from functools import cached_property
from math import log
from typing import NamedTuple

from corpora.grounds import Fact
from corpora.names import name_key
from retriever.grounding.daytime import is_untimely
from retriever.grounding.leading import Aim, aim_of, says_bye
from retriever.grounding.lines import ANY, Line, Values, gender_in
from retriever.grounding.plan import UNKNOWN, Plan, Step
from retriever.grounding.slots import PREDICATE, filled, is_misfit
from retriever.grounding.units import is_number, joined, share_in, skeleton, units_of


class Weights(NamedTuple):
    """What each consideration adds to a model's score."""

    fact: float  # times the log of its chance
    goal: float  # the same
    opening: float  # for naming a topic that is yet to come up
    left: float  # taken off for each word of a refilled line that was written about something else


LEARNED, RULED = Weights(2.0, 1.0, 12.0, 0.6), Weights(4.0, 2.0, 20.0, 1.0)

_UNLIKELY = 1e-3
_MISFIT = 3.0


class Saying(NamedTuple):
    text: str
    bonus: float
    fact: Fact | None
    step: Step | None


class Speaker:
    def __init__(self, plan: Plan, persona: list[str]) -> None:
        self.plan, self._scene, self._persona = plan, plan.scene, persona
        self._weights = LEARNED if plan.is_learned else RULED
        self._supports: dict[Fact | None, str] = {}

    def saying(self, line: Line) -> Saying | None:
        """Its best use."""
        facts: list[Fact | None] = [fact for fact in self.plan.facts if self._may_state(line, fact)]
        options = (self._said(line, fact) for fact in facts or [None] * (not line.by_predicate))
        return max(filter(None, options), key=lambda saying: saying.bonus, default=None)

    def _may_state(self, line: Line, fact: Fact) -> bool:
        if line.by_predicate:
            return skeleton(fact.predicate) in line.by_predicate or (
                line.is_frame and ANY in line.by_predicate
            )
        units, value = units_of(line.text), units_of(fact.object)
        if line.is_frame or not (
            fact.object in units or (len(value.content) > 3 and share_in(fact.object, units.content) > 0.8)
        ):
            return False
        is_telling = not is_number(value.spelt.strip() or " ") or share_in(fact.predicate, units.content) > 0
        return fact.subject in units or (
            is_telling and not any(subject in units for subject in self._subjects)
        )

    def _said(self, line: Line, fact: Fact | None) -> Saying | None:
        plan, weights = self.plan, self._weights
        values = line.values(fact if line.by_predicate else None, self._supplied) if line.facts else {}
        chance, step = plan.of_kind(line.goal) if line.goal else (1.0, plan.step)
        if values is None:
            return None
        if line.topic and line.topic not in values and not self._takes_topic(line, step, values):
            return None
        is_refilled = any(old != new for old, new in values.items() if old != PREDICATE)
        if not line.takes(values, self._scene.last) or (is_refilled and self._clashes(line)):
            return None
        if (
            not fact
            and len(self._scene.history) < 2
            and is_untimely(line.text, self._scene.grounds.situation)
        ):
            return None
        support = self._support(fact)
        if any(claim not in support for claim in line.claims):
            return None
        text = filled(line.text, line.slots, values)
        if fact and self._is_misheard(text, fact):
            return None
        bonus = weights.fact * log(max(_UNLIKELY, plan.facts[fact] if fact else plan.no_fact))
        is_answer = fact and not plan.is_learned and not plan.must_open  # whatever goal it was written for
        bonus += 0 if is_answer else weights.goal * log(max(_UNLIKELY, chance))
        bonus += weights.opening * self._opens(line, text, chance)
        if is_refilled:
            bonus -= _MISFIT * is_misfit(line.text, line.slots, values)
            bonus -= _MISFIT * bool(fact and text.count(fact.subject) > 1)
            bonus -= (ANY in line.by_predicate) if line.is_frame else weights.left * line.left
        return Saying(text, bonus, fact, step or plan.step)

    def _takes_topic(self, line: Line, step: Step | None, values: Values) -> bool:
        """A line that names the topic of its goal is said of the present one's."""
        if not step or not step.topic or step.is_met:
            return False
        values[line.topic] = step.topic
        return not line.is_frame or self.plan.must_open or not self.plan.is_in_one_language

    def _opens(self, line: Line, text: str, chance: float) -> bool:
        step = self.plan.step
        if name_key(line.goal) == UNKNOWN:
            return self.plan.is_unanswered
        if not step or not self.plan.must_open:
            return False
        if chance < 0.5 if line.goal else line.is_frame:
            return False
        if step.topic:
            return step.topic in units_of(text)
        return bool(line.goal) or (aim_of(step.kind) is Aim.FAREWELL and says_bye(text))

    def _clashes(self, line: Line) -> bool:
        return line.gender is not None and self._gender not in (None, line.gender)

    def _is_misheard(self, text: str, fact: Fact) -> bool:
        """Without its subject, a fact is taken to be about what was last named."""
        scene, plan = self._scene, self.plan
        if not scene.focus.isdisjoint(fact) or fact.subject in units_of(text) or not plan.is_in_one_language:
            return False
        if fact.subject in scene.topics:
            return fact.subject not in scene.turns[-1] and fact.object not in scene.topics
        return bool(scene.focus) and (fact.subject in scene.said or not plan.is_learned)

    def _support(self, fact: Fact | None) -> str:
        """A line that does not give the fact which is needed has no name or number."""
        if fact not in self._supports:
            related = [own for own in self.plan.ranked if fact and fact.subject in own[::2]]
            parts = [units_of(part) for own in related for part in own]
            self._supports[fact] = self._common + joined(parts).spelt if fact or not self.plan.is_owed else ""
        return self._supports[fact]

    @cached_property
    def _common(self) -> str:
        grounds = self._scene.grounds
        texts = (
            *self._persona,
            *grounds.profile,
            grounds.situation,
            *self._scene.texts[self._scene.goal_slots],
        )
        return joined([self._scene.said, *map(units_of, texts)]).spelt + "|"

    @cached_property
    def _supplied(self) -> dict[str, list[Fact]]:
        by_predicate = defaultdict(list)
        for fact in (*self.plan.ranked, *self._scene.grounds.fields):
            by_predicate[skeleton(fact.predicate)].append(fact)
        return by_predicate

    @cached_property
    def _subjects(self) -> set[str]:
        return {fact.subject for fact in self.plan.ranked}

    @cached_property
    def _gender(self) -> int | None:
        return gender_in(" ".join(self._scene.history[-3:]))

"""Grounds as memory slots: a text for each, and cues to how it stands to the conversation."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from corpora.grounds import Fact, Grounds
from retriever.grounding.asking import fit_of
from retriever.grounding.claims import claims_in, places_in
from retriever.grounding.leading import Progress, follow, verdict_in
from retriever.grounding.units import Units, is_number, is_question, joined, share_in, units_of

KINDS = PROFILE, SITUATION, GOAL, FACT = range(4)  # the first cues; the situation also stands for "no fact"
GOAL_CUES = ("long past", "past", "now", "next", "later", "place", "is last", "just named", "named")
FACT_CUES = (
    *("subject asked", "object asked", "predicate asked", "object echoed"),
    *("subject in focus", "object in focus", "subject said", "object said", "predicate said"),
    *("subject now", "object now", "subject next", "object next", "subject past", "subject in profile"),
    *("predicate in situation", "answers"),
)
TURN_CUES = ("opens", "second", "third", "raised", "question", "accepts", "rejects", "length", "is over")
CUES = (*KINDS, *GOAL_CUES, *FACT_CUES, *TURN_CUES)

_TURNS_READ, _MOST_PROFILE = 40, 30


class Scene:
    """One turn's grounds and history. Its slots are the situation, the goals, the facts and the profile."""

    def __init__(self, grounds: Grounds, history: Sequence[str]) -> None:
        self.grounds, self.history = grounds, history
        self.last = "".join(history[-1:])
        self.turns = list(map(units_of, history[-_TURNS_READ:])) or [units_of("")]
        self.goal_slots = slice(1, 1 + len(grounds.goals))
        self.fact_slots = slice(self.goal_slots.stop, self.goal_slots.stop + len(grounds.knowledge))

    @cached_property
    def progress(self) -> Progress | None:
        return follow(self.grounds.goals, self.history, self.grounds.profile) if self.grounds.goals else None

    @cached_property
    def texts(self) -> list[str]:
        """What tells most comes first, since only the start of a long one is read."""
        goals = (" ".join((goal.kind, *goal.topics)) for goal in self.grounds.goals)
        facts = (f"{fact.predicate}: {fact.subject}: {fact.object}" for fact in self.grounds.knowledge)
        return [self.grounds.situation, *goals, *facts, *self.grounds.profile[-_MOST_PROFILE:]]

    @cached_property
    def cues(self) -> NDArray[np.float32]:
        """(slot, cue)"""
        cues = np.zeros((len(self.texts), len(CUES)), np.float32)
        cues[0, SITUATION] = cues[self.goal_slots, GOAL] = cues[self.fact_slots, FACT] = 1
        cues[self.fact_slots.stop :, PROFILE] = 1
        first_goal, first_fact, first_turn = (CUES.index(own[0]) for own in (GOAL_CUES, FACT_CUES, TURN_CUES))
        if self.progress:
            cues[self.goal_slots, first_goal:first_fact] = self._goal_cues(self.progress)
        if self.grounds.knowledge:
            cues[self.fact_slots, first_fact:first_turn] = self._fact_cues()
        cues[:, first_turn:] = self._turn_cues()
        return cues

    def cue(self, name: str) -> NDArray[np.float32]:
        """Of each fact."""
        return self.cues[self.fact_slots, CUES.index(name)]

    @cached_property
    def said(self) -> Units:
        """All the turns as one text."""
        return joined(self.turns)

    @cached_property
    def topics(self) -> set[str]:
        return {topic for goal in self.grounds.goals for topic in goal.topics}

    @cached_property
    def focus(self) -> set[str]:
        """What "it" may be: the subjects in the latest turn that names any, but for parts of longer ones."""
        subjects = {fact.subject for fact in self.grounds.knowledge}
        named = [subject for subject in subjects if subject in self.said]
        latest = next(filter(None, ([own for own in named if own in turn] for turn in self.turns[::-1])), [])
        return {own for own in latest if not any(own != other and own in units_of(other) for other in latest)}

    @cached_property
    def names_a_stranger(self) -> bool:
        """The last message names no subject, but something that no fact has."""
        if any(subject in self.turns[-1] for subject in self.focus):
            return False
        names = [claim for claim in claims_in(self.last, ()) if not is_number(claim.strip())]
        names += places_in(self.last)
        parts = (units_of(part).spelt for fact in self.grounds.knowledge for part in fact)
        known = "|".join(parts) if names else ""
        return any(name not in known for name in names)

    def _goal_cues(self, progress: Progress) -> list[list[float]]:
        return [
            [
                *(min(2, max(-2, number - progress.goal)) == offset for offset in range(-2, 3)),
                min(number, 8) / 4,
                number == len(progress.goals) - 1,
                any(topic in self.turns[-1] for topic in goal.topics),
                any(topic in self.said for topic in goal.topics),
            ]
            for number, goal in enumerate(progress.goals)
        ]

    def _fact_cues(self) -> list[tuple[float, ...]]:
        last, earlier, focus = self.turns[-1], joined(self.turns[:-1]), self.focus
        profile = joined(list(map(units_of, self.grounds.profile)))
        past, now, upcoming = (joined(list(map(units_of, own))) for own in self._topics())
        ours, asks = joined(self.turns[-2::-2]), is_question(self.last)

        def cues(fact: Fact) -> tuple[float, ...]:
            subject, predicate, value = fact
            return (
                *(
                    subject in last,
                    value in last,
                    share_in(predicate, last.content),
                    share_in(value, last.content),
                ),
                *(subject in focus, value in focus, subject in earlier),
                *(share_in(value, ours.content) ** 2, share_in(predicate, earlier.content)),
                *(subject in now, value in now, subject in upcoming, value in upcoming, subject in past),
                *(subject in profile, predicate in units_of(self.grounds.situation)),
                asks and (subject in focus or value in last) and min(1, 2 * fit_of(self.last, fact)),
            )

        return list(map(cues, self.grounds.knowledge))

    def _topics(self) -> tuple[Sequence[str], ...]:
        """Those of the goal before, of this moment, and next in line."""
        if not (progress := self.progress):
            return (), (), ()
        before, own, after = (
            [*chain(*(goal.topics for goal in progress.goals[max(0, number) : number + 1]))]
            for number in range(progress.goal - 1, progress.goal + 2)
        )
        return before, own[progress.item :][:1], (own[progress.item + 1 :] or after)[:1]

    def _turn_cues(self) -> list[float]:
        last, progress = self.last, self.progress
        return [
            *(bool(progress and progress.replies == count) for count in range(3)),
            bool(progress and progress.is_raised),
            is_question(last),
            *(verdict_in(last) is verdict for verdict in (True, False)),
            min(len(self.history), 30) / 10,
            bool(progress and progress.is_over),
        ]

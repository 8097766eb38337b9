"""A line of a bank with what it rests on, and what it becomes when it is said of other things."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

from corpora.errors import InputError
from corpora.grounds import USER, Fact, as_facts
from corpora.languages import has_chinese
from retriever.grounding.claims import claims_in
from retriever.grounding.slots import OBJECT, PREDICATE, SUBJECT, TOPIC, Slot, around, find_slots, is_frame
from retriever.grounding.units import share_in, skeleton, units_of

COLUMNS = ("facts", "predicate", "goal")  # any of which marks a line
ANY = skeleton(PREDICATE)  # the predicate of a frame that fits all

_MOST_LEFT = 9  # telling words around the slots; more would still be about the old subject
_PRONOUNS = (re.compile(r"\b(?:he|his|him)\b|(?<!其)他", re.I), re.compile(r"\b(?:she|her)\b|她", re.I))

Values = dict[str, str]  # the new value for each of a line's own


@dataclass
class Line:
    text: str
    facts: tuple[Fact, ...]
    goal: str  # the kind that it serves, if known
    topic: str
    names: Container[str]

    @classmethod
    def of(cls, text: str, cells: Mapping[str, Any], names: Container[str]) -> "Line":
        goal, topic = (own if isinstance(own := cells.get(name), str) else "" for name in ("goal", "topic"))
        if not is_frame(text):
            return cls(text, _facts_in(cells), goal, topic * bool(goal), names)
        predicates = str(cells.get("predicate") or PREDICATE).split("|") * (OBJECT in text.lower())
        facts = tuple(Fact(SUBJECT, predicate.strip(), OBJECT) for predicate in predicates)
        return cls(text, facts, goal, TOPIC * (TOPIC in text.lower()), names)

    @cached_property
    def is_frame(self) -> bool:
        return is_frame(self.text)

    @cached_property
    def by_predicate(self) -> dict[str, Fact]:
        """The facts that it may be chosen for."""
        return {skeleton(fact.predicate): fact for fact in self.facts[::-1] if fact.subject != USER}

    @cached_property
    def slots(self) -> list[Slot]:
        return find_slots(
            self.text, list(filter(None, chain([self.topic], *(fact[::2] for fact in self.facts))))
        )

    @cached_property
    def claims(self) -> frozenset[str]:
        """Those outside its slots."""
        pieces = enumerate(around(self.text, self.slots))
        return frozenset(chain(*(claims_in(piece, self.names, opens=not at) for at, piece in pieces)))

    @cached_property
    def left(self) -> float:
        """How much it says outside its slots, in words."""
        characters = sum(len(form) == 1 for form in self._rest)
        return characters / 2 if has_chinese(self.text) else len(self._rest)

    @cached_property
    def gender(self) -> int | None:
        return gender_in(" ".join(around(self.text, self.slots)))

    def holds(self, value: str) -> bool:
        return any(slot.value == value for slot in self.slots)

    def values(self, fact: Fact | None, supplied: Mapping[str, Sequence[Fact]]) -> Values | None:
        """To state `fact`. Its other facts come from those `supplied`, which are by predicate, best first."""
        values, main = {USER: USER}, None
        if fact:
            main = self.by_predicate.get(skeleton(fact.predicate)) or self.by_predicate[ANY]
            main = fact if fact in self.facts else main
            values |= {main.subject: fact.subject, main.object: fact.object, PREDICATE: fact.predicate}
        for old in () if self.is_frame else (own for own in self.facts if own != main):
            fitting = [
                new
                for new in supplied.get(skeleton(old.predicate), ())
                if values.get(old.subject, new.subject) == new.subject
                and values.get(old.object, new.object) == new.object
                and (new == old or old.subject in values or old.object in values)
                and (old.object in values or new.object not in values.values())
            ]
            if not fitting:
                return None
            new = old if old in fitting else fitting[0]
            values |= {old.subject: new.subject, old.object: new.object}
        return values

    def takes(self, values: Values, question: str) -> bool:
        """Whether the line is true with those values, as far as its wording shows."""
        changed = {old: new for old, new in values.items() if old != new and old != PREDICATE}
        if self.is_frame or not changed:
            return True
        objects = {fact.object for fact in self.facts}
        for old, new in changed.items():
            if share_in(old, self._rest) >= 0.5:
                return False
            if old in objects and not self.holds(old) and (new not in units_of(question) or self.left > 3):
                return False  # it may give the old object in other words
            is_piecemeal = any(slot.value == old and slot.number is not None for slot in self.slots)
            if is_piecemeal and skeleton(old) != skeleton(new):
                return False
        return self.left <= _MOST_LEFT and bool(self.slots)

    @cached_property
    def _rest(self) -> frozenset[str]:
        return frozenset().union(*(units_of(piece).content for piece in around(self.text, self.slots)))


def gender_in(text: str) -> int | None:
    """0 for "he" and 1 for "she", unless it has both or neither."""
    found = [number for number, pronoun in enumerate(_PRONOUNS) if pronoun.search(text)]
    return found[0] if len(found) == 1 else None


def _facts_in(cells: Mapping[str, Any]) -> tuple[Fact, ...]:
    """A bank's columns are its owner's, so those that hold no facts are passed over."""
    triples: Iterable[Any] = listed if isinstance(listed := cells.get("facts"), list) else ()
    own = [Fact(*fact) for fact in triples if isinstance(fact, list) and list(map(type, fact)) == [str] * 3]
    try:
        return tuple(own) or as_facts([cells] if cells.get("predicate") else [])
    except InputError:
        return ()

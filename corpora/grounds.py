"""What a conversation rests on besides the persona: the user's profile, a situation, goals and facts."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from corpora.errors import InputError
from corpora.repeats import MOST_CHARACTERS

MOST_FACTS, MOST_GOALS, MOST_TOPICS = 2000, 100, 300
USER = ""  # the subject of a fact that is a field of the profile
FACT_COLUMNS = (("subject", "head"), ("predicate", "relation"), ("object", "tail"))

_NEXT_GOAL = re.compile(r"--?>|→")
_GOAL_NUMBER = re.compile(r"^\s*\[\s*\d+\s*\]")
_GOAL = re.compile(r"([^(（:：]*)(?:[(（](.*)[)）]|[:：](.*))?", re.DOTALL)
_NEXT_TOPIC = re.compile("[、|\x01]")
_FIELD = re.compile(r"([^:：]{1,40})[:：](.+)")


class Fact(NamedTuple):
    subject: str
    predicate: str
    object: str


class Goal(NamedTuple):
    """A recommendation has a topic for each item to offer, in order."""

    kind: str
    topics: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Grounds:
    profile: tuple[str, ...] = ()
    situation: str = ""
    goals: tuple[Goal, ...] = ()
    knowledge: tuple[Fact, ...] = ()
    is_gathered: bool = False  # the knowledge is only what the dialogue goes on to use, and needs padding

    @property
    def fields(self) -> list[Fact]:
        """The profile's sentences that are written as `Name: Ann`."""
        matches = filter(None, map(_FIELD.fullmatch, self.profile))
        return [Fact(USER, match[1].strip(), match[2].strip()) for match in matches]


def as_facts(knowledge: Iterable[Any] | None) -> tuple[Fact, ...]:
    """From triples, or from rows with subject, predicate and object. Each counts once."""
    if isinstance(knowledge, str | Mapping):
        raise InputError("`knowledge` is a list of facts, not one. Put it in a list.")
    facts = tuple(dict.fromkeys(map(_as_fact, () if knowledge is None else knowledge)))
    if len(facts) > MOST_FACTS:
        raise InputError(
            f"There are {len(facts):,} facts, over the limit of {MOST_FACTS:,}. "
            "Give those that bear on this conversation."
        )
    return facts


def as_goals(goals: str | Iterable[Any] | None) -> tuple[Goal, ...]:
    """From texts such as `Recommend(Dune|Emma)`, which `-->` may chain, or from rows with kind and topics."""
    found = tuple(
        _as_goal(part)
        for goal in ([goals] if isinstance(goals, str | Mapping) else goals or ())
        for part in (filter(str.strip, _NEXT_GOAL.split(goal)) if isinstance(goal, str) else [goal])
    )
    if len(found) > MOST_GOALS:
        raise InputError(f"There are {len(found):,} goals, over the limit of {MOST_GOALS}. Give fewer.")
    if (topics := sum(len(goal.topics) for goal in found)) > MOST_TOPICS:
        raise InputError(f"The goals have {topics:,} topics, over the limit of {MOST_TOPICS}. Give fewer.")
    return found


def _as_fact(fact: Any) -> Fact:
    parts = fact
    if isinstance(fact, Mapping):
        cells = {str(name).strip().lower(): cell for name, cell in fact.items()}
        parts = [cells.get(name, cells.get(other)) for name, other in FACT_COLUMNS]
    if not isinstance(parts, list | tuple) or len(parts) != 3 or not all(texts := list(map(_text, parts))):
        raise InputError(
            f"{repr(fact)[:80]} is not a fact. Give a subject, a predicate and an object, such as "
            '["Casa Rosa", "price", "30 euros"].'
        )
    return Fact(*texts)


def _as_goal(goal: Any) -> Goal:
    kind: Any = None
    topics: Any = None
    if isinstance(goal, Goal):
        kind, topics = goal
    elif isinstance(goal, Mapping) and goal.keys() <= {"kind", "topic", "topics"}:
        kind, topics = goal.get("kind"), goal.get("topics", goal.get("topic")) or ()
    elif isinstance(goal, str) and (match := _GOAL.fullmatch(_GOAL_NUMBER.sub("", goal).strip())):
        kind, topics = match[1], _NEXT_TOPIC.split(match[2] or match[3] or "")
    if not _text(kind):
        raise InputError(
            f"{repr(goal)[:80]} is not a goal. Write KIND or KIND(TOPIC), as in Recommend(Dune)."
        )
    named = topics if isinstance(topics, list | tuple) else [topics]
    return Goal(_text(kind), tuple(filter(None, map(_text, named))))


def _text(cell: Any) -> str:
    """Empty for what is neither text nor a number."""
    if isinstance(cell, bool) or not isinstance(cell, str | int | float) or cell != cell:
        return ""
    if len(text := " ".join(str(cell).split())) > MOST_CHARACTERS:
        raise InputError(f"{text[:40]!r}... has more than {MOST_CHARACTERS:,} characters. Shorten it.")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"{text[:40]!r} is not valid Unicode. Give UTF-8 text.") from None
    return text

"""DuRecDial 2.0, in English or Chinese: a dialogue with the goal and the triples of each turn."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from corpora.errors import InputError
from corpora.grounds import Fact, Goal, Grounds, as_facts, as_goals
from corpora.languages import unspaced
from corpora.layouts.fields import Record, list_field, required, split_field, text_field, wrong_type
from corpora.layouts.grounded import grounded
from corpora.names import name_key
from corpora.schema import PARTNER, SELF, Dialogue, Turn
from corpora.source import Malformed

COLUMNS = ("goal", "conversation", "knowledge")

_MARK = re.compile(r"(?:\s*\[\s*\d+\s*\])+")
_BOT_OPENS = ("greetings", "寒暄")  # every other first goal starts with the user's question
_BROKEN_DATE = re.compile(r"\b(20 ?\d\d|1\d{3}) [-–] (\d\d?) [-–] (\d\d?)\b")
_BROKEN_MINUS = re.compile(r"(?<=-) (?=\d+ ?℃)")


def to_dialogue(record: Record) -> Dialogue:
    texts, kinds = list_field(record, "conversation"), list_field(record, "goal_type_list")
    by_turn = required(record, "knowledge")
    if not isinstance(by_turn, list) or not len(texts) == len(kinds) == len(by_turn):
        raise Malformed('"knowledge" and "goal_type_list" need an entry for each turn. Correct the record.')
    try:
        goals = tuple(map(_tidy_goal, as_goals(text_field(record, "goal"))))
        facts = list(map(_facts, by_turn))
    except InputError as error:
        raise Malformed(str(error)) from None
    if not goals:
        raise wrong_type("goal", record["goal"], "a sequence of goals")
    situation = _tidy(text_field(record, "situation")) if "situation" in record else ""
    # Sorted, since the file's order is that of the turns.
    grounds = Grounds(tuple(_profile(record)), situation, goals, tuple(sorted(set(chain(*facts)))), True)
    dialogue, bot_opens = Dialogue(split_field(record)), name_key(goals[0].kind) in _BOT_OPENS
    for number, (text, goal) in enumerate(zip(texts, _goal_numbers(goals, texts, kinds), strict=True)):
        is_own = number % 2 != bot_opens
        speech = _tidy(text[mark.end() :] if (mark := _MARK.match(text)) else text)
        turn = Turn(SELF if is_own else PARTNER, speech, is_response=is_own)
        dialogue.add(grounded(turn, grounds, goal, facts[number]))
    return dialogue


def _tidy(text: str) -> str:
    text = _BROKEN_DATE.sub(lambda date: "-".join(date.groups()).replace(" ", ""), " ".join(text.split()))
    return unspaced(_BROKEN_MINUS.sub("", text))


def _tidy_goal(goal: Goal) -> Goal:
    return Goal(_tidy(goal.kind), tuple(map(_tidy, goal.topics)))


def _facts(cell: Any) -> list[Fact]:
    """English turns have one triple, and Chinese turns a list of them. A few have a blank part."""
    triples = [cell] if cell and not (isinstance(cell, list) and isinstance(cell[0], list)) else cell or []
    whole = (triple for triple in triples if not (isinstance(triple, list) and "" in triple))
    return [Fact(*map(_tidy, fact)) for fact in as_facts(whole)]


def _profile(record: Record) -> Iterator[str]:
    fields = record.get("user_profile") or {}
    if not isinstance(fields, dict):
        raise wrong_type("user_profile", fields, "an object")
    for name, cell in sorted(fields.items()):
        values = [_tidy(str(value)) for value in (cell if isinstance(cell, list) else [cell]) if value]
        if values:
            yield f"{_tidy(name)}: {', '.join(values)}"


def _goal_numbers(goals: tuple[Goal, ...], texts: list[str], kinds: list[str]) -> Iterator[int]:
    """By each turn's kind, as some marks are missing or misnumbered. A mark parts two goals of one kind."""
    current = 0
    for number, (text, kind) in enumerate(zip(texts, map(_tidy, kinds), strict=True)):
        alike = [place for place in range(current + 1, len(goals)) if goals[place].kind == kind]
        if alike and (
            kind != goals[current].kind or (number and _MARK.match(text) and alike[0] == current + 1)
        ):
            current = alike[0]
        yield current

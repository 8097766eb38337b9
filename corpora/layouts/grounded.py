"""The fields of a dialogue with goals and knowledge, and what its turns record of them."""

import json
import re
from collections.abc import Sequence

import msgspec

from corpora.errors import InputError
from corpora.grounds import Fact, Goal, Grounds, as_facts, as_goals
from corpora.layouts.bank import to_json
from corpora.layouts.fields import Record, persona_field, text_field, wrong_type
from corpora.repeats import is_within
from corpora.schema import Turn
from corpora.source import Malformed

_TITLED = re.compile(r"\b(?:Mr|Mrs|Ms|Miss|Sir|Madam)\b|先生|女士|小姐")
_NAME, _GENDER = ("name", "姓名"), ("gender", "性别")


def grounds_field(record: Record) -> Grounds | None:
    """None without goals or knowledge. Passages of prose, which other data sets call knowledge, are none."""
    given = _listed(record, "knowledge") or ()
    try:
        goals = as_goals(_listed(record, "goals"))
        knowledge = () if all(isinstance(entry, str) for entry in given) else as_facts(given)
    except InputError as error:
        raise Malformed(str(error)) from None
    if not goals and not knowledge:
        return None
    situation = text_field(record, "situation") if "situation" in record else ""
    return Grounds(tuple(persona_field(record, "profile") or ()), situation, goals, knowledge)


def goal_field(record: Record, grounds: Grounds) -> int | None:
    """Files count goals from 1."""
    if (number := record.get("goal")) in (None, "") or not grounds.goals:
        return None
    if str(number) not in map(str, range(1, len(grounds.goals) + 1)):
        raise wrong_type("goal", number, f"the number of one of the goals, from 1 to {len(grounds.goals)}")
    return int(str(number)) - 1


def grounded(turn: Turn, grounds: Grounds, goal: int | None, facts: Sequence[Fact] | None = None) -> Turn:
    """Unless its `facts` are known, a reply rests on those whose object it gives."""
    if not turn.is_response:
        return turn._replace(goal=goal)
    if facts is None:
        stated = [fact for fact in grounds.knowledge if is_within(fact.object, turn.text)]
        facts = [fact for fact in stated if is_within(fact.subject, turn.text)] or stated[: len(stated) == 1]
    return turn._replace(
        grounds=msgspec.json.encode(grounds).decode(),
        goal=goal,
        facts=list(map(list, facts)),
        metadata=_columns(turn.text, grounds, None if goal is None else grounds.goals[goal], facts),
    )


def _columns(text: str, grounds: Grounds, goal: Goal | None, facts: Sequence[Fact]) -> str | None:
    """What an index needs to say the reply again of other things."""
    own = [field for field in grounds.fields if field.predicate.lower() in _NAME]
    own = [field for field in own if is_within(field.object, text)]
    if _TITLED.search(text):
        own += [field for field in grounds.fields if field.predicate.lower() in _GENDER]
    named = [topic for topic in goal.topics if is_within(topic, text)] if goal else []
    cells = {"facts": [*facts, *own], "goal": goal and goal.kind, "topic": named and named[-1]}
    return to_json(filled) if (filled := {name: cell for name, cell in cells.items() if cell}) else None


def _listed(record: Record, name: str) -> list[object] | str | None:
    """A table's cell holds a list as JSON."""
    value = record.get(name)
    if isinstance(value, str) and re.match(r"\s*\[\s*[\[{\"\]]", value):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            raise wrong_type(name, value, "a list, written as JSON") from None
    if not isinstance(value, list | str | None):
        raise wrong_type(name, value, "a list")
    return value or None

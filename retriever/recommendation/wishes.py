"""What a conversation says about the items that the user wants."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from retriever.items.evidence import KINDS
from retriever.items.limits import NONE_OF, Limit
from retriever.items.linker import Linked, Linker
from retriever.items.spoken_limits import spoken_limits
from retriever.items.stance import DISLIKED, LIKED, cues_in, is_ruled_out, polarity
from retriever.items.words import FUNCTION_WORDS, stem

_FADING = 0.5  # of a wish's weight with each later message
_PROFILE_WEIGHT = 0.3
_MESSAGES_READ, _FAINT = 5, 0.05
_MERELY_NAMED = 0.7  # the weight of an item that is named without a stance
_ASKING = """already anybody better buy cheaper different dollar expensive find give idea instead kind
longer look need newer next older pricey read recommend recommendation seen shorter show similar sort stock
story suggest suggestion tell thing try type watch"""
_ASKING_STEMS = frozenset(map(stem, f"{_ASKING} {KINDS}".replace(" play", "").split()))
_COMPARED = "than "
_LIFTS = re.compile(
    r"\b(?:any (?:price|length|year)|no (?:limits?|budget)|start (?:over|again)"
    r"|(?:forget|drop|ignore|never mind)(?: \w+){0,2} (?:limits?|budget|price|length)"
    r"|(?:price|length|budget) (?:doesnt|does not) matter)\b"
)


class Message(NamedTuple):
    """A turn of the user's, or a sentence of their profile."""

    text: str  # without its limits and what it speaks against
    weight: float
    words: dict[str, tuple[str, float]]  # by stem: as typed, and -1 if it is ruled out, else 1


@dataclass
class Wishes:
    turns: list[Linked]  # oldest first; the last is the user's
    profile: list[Linked]
    limits: list[Limit] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)  # the latest last
    known: set[int] = field(default_factory=set)  # items that either side has named, with their namesakes
    tastes: dict[int, float] = field(default_factory=dict)  # by item; negative if disliked
    liked: set[int] = field(default_factory=set)  # in so many words
    entities: dict[str, float] = field(default_factory=dict)
    focus: tuple[int, ...] = ()  # what "it" is, with its namesakes
    focus_turn: int = -1
    sets_limits: bool = False  # the last message does

    def is_own(self, number: int) -> bool:
        return (len(self.turns) - number) % 2 == 0


def read_wishes(linker: Linker, turns: list[Linked], profile: list[Linked]) -> Wishes:
    wishes, limits = Wishes(turns, profile), dict[str, list[Limit]]()
    for linked in profile:
        _hear(linker, wishes, linked, _PROFILE_WEIGHT, limits)
    weights = _weights(wishes)
    for number, linked in enumerate(turns):
        new = [item for item in linked.items if item.rows[0] not in wishes.known]
        if wishes.is_own(number):
            wishes.known.update(row for item in linked.items for row in item.rows)
        else:
            if wishes.focus_turn == number - 1 >= 0 and _turns_down(linked):
                wishes.tastes[wishes.focus[0]] = -1
            _hear(linker, wishes, linked, weights[number], limits)
        if named := new or linked.items:
            wishes.focus, wishes.focus_turn = named[0].rows, number
    wishes.limits = [limit for own in limits.values() for limit in own]
    latest = [
        message for message in wishes.messages[len(profile) : -1] if message.words and message.weight > _FAINT
    ]
    wishes.messages = (
        wishes.messages[: len(profile)] + latest[-_MESSAGES_READ:] + wishes.messages[len(profile) :][-1:]
    )
    return wishes


def _weights(wishes: Wishes) -> dict[int, float]:
    """A wish fades with each later one. A message that got no offer, or says only "another", is none."""
    firsts = {
        item.rows[0]: number
        for number, turn in reversed(list(enumerate(wishes.turns)))
        for item in turn.items
    }
    offers, weights, weight = set(firsts.values()), dict[int, float](), 1.0
    for number in range(len(wishes.turns) - 1, -1, -2):
        linked, is_wish = wishes.turns[number], number + 1 in offers or not weights
        weights[number] = weight if is_wish else weight * _FADING
        says_more = (
            linked.entities
            or any(item.stance >= 0 for item in linked.items)
            or any(map(_is_telling, linked.free_forms()))
        )
        weight *= (_FADING if says_more else 1) if is_wish else _FADING**0.25
    return weights


def _is_telling(form: str) -> bool:
    return (
        form not in FUNCTION_WORDS
        and not form.isdigit()
        and stem(form) not in _ASKING_STEMS
        and not cues_in([form])
    )


def _turns_down(linked: Linked) -> bool:
    forms = [word.form for word in linked.words]
    refers = not linked.items and not linked.entities and not {"it", "that"}.isdisjoint(forms)
    return refers and cues_in(forms)[:1] == [-1]


def _hear(
    linker: Linker, wishes: Wishes, linked: Linked, weight: float, limits: dict[str, list[Limit]]
) -> None:
    """A later wish replaces an earlier one about the same thing."""
    had_limits = bool(limits)
    for item in linked.items:
        wishes.known.update(item.rows)
        side, row = polarity(item.stance), item.rows[0]
        if side == DISLIKED:
            wishes.tastes[row] = -1
        elif side == LIKED or wishes.tastes.get(row, 0) >= 0:
            wishes.tastes[row] = max(weight, _PROFILE_WEIGHT) * (1 if side == LIKED else _MERELY_NAMED)
        if item.stance == 1:
            wishes.liked.add(row)
    for entity in linked.entities:
        if entity.stance == -1 and is_ruled_out(linked.text, linked.words, entity.first):
            limits[entity.key] = [Limit("", NONE_OF, keys=(entity.key,))]
        else:
            limits.pop(entity.key, None)
        wishes.entities[entity.key] = -weight if polarity(entity.stance) == DISLIKED else weight

    offered = linker.catalog.item(wishes.focus[0]) if wishes.focus else None
    spoken, text = spoken_limits(linked.without().text, linker.catalog.numeric_columns, offered)
    is_lifted, message = bool(_LIFTS.search(" ".join(linked.free_forms()))), _message(linked, text, weight)
    for key in list(limits):
        if is_lifted or (key.startswith(_COMPARED) and (linked.entities or linked.items) and not spoken):
            del limits[key]
    for column in {limit.column for limit in spoken}:  # "shorter" lasts only until another subject comes up
        key = column if any(map(str.isdigit, linked.text)) else _COMPARED + column
        limits.pop(_COMPARED + column, None)
        limits[key] = [limit for limit in spoken if limit.column == column]
    wishes.sets_limits = bool(spoken) or (is_lifted and had_limits)
    wishes.messages.append(message)


def _message(linked: Linked, rest: str, weight: float) -> Message:
    inside = {at for item in linked.items for at in range(item.first, item.last)}
    words, kept, left = dict[str, tuple[str, float]](), [], rest.lower()
    for at, (form, start, end) in enumerate(linked.words):
        typed, is_genre = linked.text[start:end], form == "love" and linked.text[end : end + 5] == " stor"
        if at not in inside and (_is_telling(form) or is_genre) and typed.lower() in left:
            sign = -1.0 if is_ruled_out(linked.text, linked.words, at) else 1.0
            words |= {stem(one): (typed, sign) for one in (form, *linked.corrected.get(at, ())[:1])}
            kept += [typed] * (sign > 0)
    return Message(" ".join(kept), weight, words)

"""What a conversation says about the items that the user wants."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from retriever.items.catalog import Catalog
from retriever.items.evidence import KINDS
from retriever.items.limits import Limit
from retriever.items.linker import Linked
from retriever.items.stance import DISLIKED, LIKED, cues_in, is_ruled_out, polarity
from retriever.recommendation.standing import Standing
from retriever.words import FUNCTION_WORDS, stem

_FADING = 0.5  # of a wish's weight with each later message
_PROFILE_WEIGHT = 0.3
_MESSAGES_READ, _FAINT = 5, 0.05
_MERELY_NAMED = 0.7  # the weight of an item that is named without a stance
_ASKING = """already anybody cheapest better buy cheaper different dollar expensive find give idea instead
kind longer look need newer next older pricey read recommend recommendation seen shorter show similar sort
stock story suggest suggestion tell thing try type watch"""
_ASKING_STEMS = frozenset(map(stem, f"{_ASKING} {KINDS}".split())) - {"play"}  # which is a genre too
_QUESTION = re.compile(r"(?:\w+ ){0,2}(?:whats?|whos?|whose|when|where|why|which|how|is|was|does|did|tell)\b")
_CHINESE_QUESTION = re.compile("[？吗谁哪]|多少|什么时候")


class Message(NamedTuple):
    """A turn of the user's, or a sentence of their profile."""

    text: str  # without its limits and what it speaks against
    weight: float
    words: dict[str, tuple[str, float]]  # by stem: as typed, and -1 if it is ruled out, else 1


@dataclass
class Wishes:
    turns: list[Linked]  # oldest first; the last is the user's
    profile: list[Linked]
    spoken: Standing = field(default_factory=Standing)
    limits: list[Limit] = field(default_factory=list)  # those, and the caller's
    messages: list[Message] = field(default_factory=list)  # the latest last
    known: set[int] = field(default_factory=set)  # items that either side has named, with their namesakes
    tastes: dict[int, float] = field(default_factory=dict)  # by item; negative if disliked
    liked: set[int] = field(default_factory=set)  # in so many words
    entities: dict[str, float] = field(default_factory=dict)
    focus: tuple[int, ...] = ()  # what "it" is, with its namesakes
    focus_turn: int = -1

    def is_own(self, number: int) -> bool:
        return (len(self.turns) - number) % 2 == 0


def read_wishes(catalog: Catalog, turns: list[Linked], profile: list[Linked]) -> Wishes:
    wishes = Wishes(turns, profile)
    for linked in profile:
        _hear(catalog, wishes, linked, _PROFILE_WEIGHT)
        wishes.known.update(row for item in linked.items for row in item.rows)
    weights = _weights(wishes)
    for number, linked in enumerate(turns):
        if number in weights:
            if wishes.focus_turn == number - 1 >= 0 and _turns_down(linked):
                wishes.tastes[wishes.focus[0]] = -1
            _hear(catalog, wishes, linked, weights[number])
        if named := [item for item in linked.items if item.rows[0] not in wishes.known] or linked.items:
            wishes.focus, wishes.focus_turn = named[0].rows, number
        wishes.known.update(row for item in linked.items for row in item.rows)
    wishes.limits = wishes.spoken.limits()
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
        if not is_wish and wishes.turns[number + 1].items and is_question(linked) and _is_calm(linked):
            continue  # it was answered, and "is it red?" is no wish for red
        weights[number] = weight if is_wish else weight * _FADING
        says_more = (
            linked.entities
            or any(item.stance >= 0 for item in linked.items)
            or any(map(is_telling, linked.free_forms()))
        )
        weight *= (_FADING if says_more else 1) if is_wish else _FADING**0.25
    return weights


def is_question(linked: Linked) -> bool:
    return "?" in linked.text or bool(
        _CHINESE_QUESTION.search(linked.text) or _QUESTION.match(" ".join(linked.free_forms()))
    )


def _is_calm(linked: Linked) -> bool:
    return all(abs(stance) < 1 for *_, stance in (*linked.items, *linked.entities))


@lru_cache(maxsize=1 << 14)
def is_telling(form: str) -> bool:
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


def _hear(catalog: Catalog, wishes: Wishes, linked: Linked, weight: float) -> None:
    """A later wish replaces an earlier one about the same thing."""
    for item in linked.items:
        side, row = polarity(item.stance), item.rows[0]
        if side == DISLIKED:
            wishes.tastes[row] = -1
        elif side == LIKED or wishes.tastes.get(row, 0) >= 0:
            wishes.tastes[row] = max(weight, _PROFILE_WEIGHT) * (1 if side == LIKED else _MERELY_NAMED)
        if item.stance == 1:
            wishes.liked.add(row)
    for entity in linked.entities:
        is_out = is_ruled_out(linked.text, linked.words, entity.first)
        wishes.entities[entity.key] = -weight if is_out or polarity(entity.stance) == DISLIKED else weight
        wishes.spoken.rule(entity.key, is_out)
    wishes.messages.append(_message(linked, wishes.spoken.hear(catalog, linked, wishes.focus), weight))


def _message(linked: Linked, rest: str, weight: float) -> Message:
    inside = {at for item in linked.items for at in range(item.first, item.last)}
    words, kept, left = dict[str, tuple[str, float]](), [], rest.lower()
    for at, (form, start, end) in enumerate(linked.words):
        typed = linked.text[start:end]
        if at not in inside and is_telling(form) and typed.lower() in left:
            sign = -1.0 if is_ruled_out(linked.text, linked.words, at) else 1.0
            words |= {stem(one): (typed, sign) for one in (form, *linked.corrected.get(at, ())[:1])}
            kept += [typed] * (sign > 0)
    return Message(" ".join(kept), weight, words)

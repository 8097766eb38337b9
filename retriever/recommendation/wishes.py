"""What a conversation says about the items that the user wants."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from retriever.items.limits import NONE_OF, Limit
from retriever.items.linker import Linked, Linker
from retriever.items.spoken_limits import spoken_limits
from retriever.items.stance import DISLIKED, LIKED, cues_in, is_ruled_out, polarity
from retriever.items.words import FUNCTION_WORDS, stem

_FADING = 0.5  # of a wish's weight with each later message
_PROFILE_WEIGHT = 0.3
_MESSAGES_READ = 6
_MERELY_NAMED = 0.7  # the weight of an item that is named without a stance
_ASKING = """anybody buy find give idea kind look looking need next read recommend recommendation show sort
stock suggest suggestion tell thing try type"""
_ASKING_STEMS = frozenset(map(stem, _ASKING.split()))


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
    has_offered: bool = False
    sets_limits: bool = False  # the last message does

    def is_own(self, number: int) -> bool:
        return (len(self.turns) - number) % 2 == 0


def read_wishes(linker: Linker, turns: list[Linked], profile: list[Linked]) -> Wishes:
    wishes, limits = Wishes(turns, profile), dict[str, list[Limit]]()
    for linked in profile:
        _hear(linker, wishes, linked, _PROFILE_WEIGHT, limits)
    for number, linked in enumerate(turns):
        new = [item for item in linked.items if item.rows[0] not in wishes.known]
        if wishes.is_own(number):
            wishes.has_offered |= bool(new)
            wishes.known.update(row for item in linked.items for row in item.rows)
        else:
            if wishes.focus_turn == number - 1 >= 0 and _turns_down(linked):
                wishes.tastes[wishes.focus[0]] = -1
            _hear(linker, wishes, linked, _FADING ** ((len(turns) - 1 - number) // 2), limits)
        if named := new or linked.items:
            wishes.focus, wishes.focus_turn = named[0].rows, number
    wishes.limits = [limit for own in limits.values() for limit in own]
    wishes.messages = wishes.messages[: len(profile)] + wishes.messages[len(profile) :][-_MESSAGES_READ:]
    return wishes


def _turns_down(linked: Linked) -> bool:
    forms = [word.form for word in linked.words]
    refers = not linked.items and not linked.entities and not {"it", "that"}.isdisjoint(forms)
    return refers and cues_in(forms)[:1] == [-1]


def _hear(
    linker: Linker, wishes: Wishes, linked: Linked, weight: float, limits: dict[str, list[Limit]]
) -> None:
    """A later wish replaces an earlier one about the same thing."""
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
    spoken, text = spoken_limits(_without(linked, linked.items), linker.catalog.numeric_columns, offered)
    for column in {limit.column for limit in spoken}:
        limits[column] = [limit for limit in spoken if limit.column == column]
    wishes.sets_limits = bool(spoken)
    wishes.messages.append(_message(linked, text, weight))


def _without(linked: Linked, items: Sequence[tuple[int, int, object, float]]) -> str:
    text = linked.text
    for first, last, *_ in sorted((item for item in items if item[1]), key=lambda item: -item[0]):
        text = f"{text[: linked.words[first].start]}that{text[linked.words[last - 1].end :]}"
    return text


def _message(linked: Linked, rest: str, weight: float) -> Message:
    inside = {at for item in linked.items for at in range(item.first, item.last)}
    words, kept, left = {}, [], rest.lower()
    for at, (form, start, end) in enumerate(linked.words):
        typed = linked.text[start:end]
        if at in inside or form in FUNCTION_WORDS or typed.lower() not in left or stem(form) in _ASKING_STEMS:
            continue
        sign = -1.0 if is_ruled_out(linked.text, linked.words, at) else 1.0
        if not cues_in([form]):
            words |= {stem(one): (typed, sign) for one in (form, *linked.corrected.get(at, ())[:1])}
            kept += [typed] * (sign > 0)
    return Message(" ".join(kept), weight, words)

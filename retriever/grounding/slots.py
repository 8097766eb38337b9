"""Where a line gives the parts of the facts that it rests on, so that others can take their place."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from retriever.grounding.units import MONTHS, is_number, units_of
from retriever.words import Word

SUBJECT, PREDICATE, OBJECT, TOPIC = BLANKS = ("{subject}", "{predicate}", "{object}", "{topic}")

_BLANK = re.compile("|".join(map(re.escape, BLANKS)), re.IGNORECASE)
_FEWEST_LOOSE, _COVERED, _STRETCHED = 4, 0.7, 1.4  # a loose quotation's words, share and length
_SENTENCE = re.compile(r"[.。!！]$|，|\b(?:is|are|was|has|will)\b")
_STOPS = " .。!！,，;；"


class Slot(NamedTuple):
    start: int
    end: int
    value: str  # that it holds
    number: int | None = None  # if it holds only one of the value's numbers, which


def is_frame(text: str) -> bool:
    """A line with blanks, which is never said as it stands."""
    if "{" not in text or "{item}" in text.lower():  # that is a catalogue's template
        return False
    return any(blank[0].lower() in (OBJECT, TOPIC) for blank in _BLANK.finditer(text))


def find_slots(text: str, values: Sequence[str]) -> list[Slot]:
    """In order, and apart. Of two values that overlap, the longer has the place."""
    if is_frame(text):
        return [Slot(*blank.span(), blank[0].lower()) for blank in _BLANK.finditer(text)]
    slots: list[Slot] = []
    for value in sorted(dict.fromkeys(values), key=len, reverse=True):
        free = [word for word in units_of(text).words if not any(_holds(slot, word) for slot in slots)]
        for find in (_exactly, _by_numbers, _loosely):
            found = [slot for slot in find(text, free, value) if not any(_holds(slot, one) for one in slots)]
            if found:
                slots += found
                break
    return sorted(slots)


def filled(text: str, slots: Sequence[Slot], values: Mapping[str, str]) -> str:
    """With the new value for each old one. Values are never searched for slots."""
    parts, at = [], 0
    for start, end, old, number in slots:
        if (new := values.get(old, old)) != old:
            parts += [
                text[at:start],
                _whole(new, text[end:]) if number is None else _number(new, number, text[start:end]),
            ]
            at = end
    return "".join(parts) + text[at:]


def is_misfit(text: str, slots: Sequence[Slot], values: Mapping[str, str]) -> bool:
    """Whether a whole sentence would land in the middle of a clause."""
    return any(
        values.get(old, old) != old and _SENTENCE.search(values[old]) and text[:start].rstrip()[-1:].isalnum()
        for start, _, old, _ in slots
    )


def around(text: str, slots: Sequence[Slot]) -> list[str]:
    """The pieces outside the slots."""
    edges = [0, *(edge for slot in slots for edge in slot[:2]), len(text)]
    return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def _holds(slot: Slot, other: Word | Slot) -> bool:
    return slot.start < other.end and other.start < slot.end


def _exactly(text: str, words: list[Word], value: str) -> Iterator[Slot]:
    wanted, forms, at = [word.form for word in units_of(value).words], [word.form for word in words], 0
    if len(wanted) > 1 and all(map(is_number, wanted)):
        return  # a date keeps the line's way of writing it
    while wanted and at + len(wanted) <= len(forms):
        if forms[at : at + len(wanted)] == wanted:
            yield _spanning(text, words[at], words[at + len(wanted) - 1], value)
            at += len(wanted) - 1
        at += 1


def _by_numbers(text: str, words: list[Word], value: str) -> Iterator[Slot]:
    """As 1986-9-12 is in "September 12, 1986"."""
    wanted = [word.form for word in units_of(value).words]
    left, slots = [word for word in words if is_number(word.form)], []
    for number, form in enumerate(wanted):
        if not (word := next((word for word in left if word.form == form), None)):
            return
        left.remove(word)
        slots.append(Slot(word.start, word.end, value, number))
    yield from slots


def _loosely(text: str, words: list[Word], value: str) -> Iterator[Slot]:
    """People quote a long value with small changes."""
    wanted = [word.form for word in units_of(value).words]
    if len(wanted) < _FEWEST_LOOSE:
        return
    blocks = SequenceMatcher(None, [word.form for word in words], wanted, False).get_matching_blocks()[:-1]
    if sum(block.size for block in blocks) >= _COVERED * len(wanted):
        first, last = blocks[0].a, blocks[-1].a + blocks[-1].size - 1
        if last - first < _STRETCHED * len(wanted):
            yield _spanning(text, words[first], words[last], value)


def _spanning(text: str, first: Word, last: Word, value: str) -> Slot:
    """With the value's own signs after its last word, such as a closing bracket or a degree's."""
    tail = value[units_of(value).words[-1].end :].strip(_STOPS)
    sign = (
        re.match(rf" ?(?:{re.escape(tail)}{'|度| ?degrees' * (tail == '℃')})", text[last.end :])
        if tail
        else None
    )
    return Slot(first.start, last.end + (sign.end() if sign else 0), value)


def _whole(value: str, after: str) -> str:
    return value.rstrip(_STOPS) or value if after.strip() else value


def _number(value: str, number: int, written: str) -> str:
    form = units_of(value).words[number].form
    is_month = written in MONTHS
    return next((name for name, own in MONTHS.items() if own == form), form) if is_month else form

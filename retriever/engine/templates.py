"""A bank's templates: lines with slots, which are filled from an item's own row."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from corpora.catalog.cells import cell_text
from corpora.catalog.item import Item
from corpora.errors import InputError
from corpora.layouts.fields import column_key
from corpora.names import name_key, quoted
from retriever.engine.bank import Bank
from retriever.engine.filters import Selection
from retriever.engine.part import Part
from retriever.engine.prompts import prompts_in
from retriever.items.keys import cells_of
from retriever.words import stems_in

COLUMN, ITEM_SLOT = "template", "{item}"
KINDS = ("offer", "answer", "reason", "unknown", "gone", "unlisted", "nothing")
OFFER, ANSWER, REASON, UNKNOWN, GONE, UNLISTED, NOTHING = KINDS

_SLOT = re.compile(r"\{([^{}]+)\}")
_DOUBLE_STOP = re.compile(r"(?<=[.!?]”)\.$")


class Cue(NamedTuple):
    """Words of a question that a template answers."""

    pattern: re.Pattern[str]  # over stems
    stems: list[str]


class Template(NamedTuple):
    row: int
    kind: str
    text: str
    answers: list[str]  # words in the names of the columns that it gives
    cues: list[Cue]

    def is_in(self, turn: str) -> bool:
        """Whether a `stemmed` turn has all the words between its slots."""
        return all(part in turn for part in _wording(self.text))

    def filled(self, values: Mapping[str, str]) -> str | None:
        """None if a slot has no value. Values are never searched for slots."""
        if not all(values.get(slot) for slot in _slots(self.text)):
            return None
        return _DOUBLE_STOP.sub("", _SLOT.sub(lambda slot: values[column_key(slot[1])], self.text))


def slot_values(item: Item) -> dict[str, str]:
    """The title is in quotation marks, by which the linker knows it again even if it is "It"."""
    cells = {
        column: cell_text(cell).replace(" | ", "|").replace("|", ", ")
        for column, cell in cells_of(item).items()
    }
    return cells | {"item": f"“{item.title}”", "id": item.id, "title": item.title}


def template_kind(text: str, metadata: Mapping[str, Any]) -> str | None:
    named = name_key(cell_text(metadata.get(COLUMN)))
    if ITEM_SLOT in text.lower() and named not in KINDS:
        return ANSWER if "{value}" in text else OFFER
    return named if named in KINDS else None


def check_template(text: str, metadata: Mapping[str, Any], columns: list[str]) -> bool:
    """Whether it is one. A slot that nothing fills would silence it for good."""
    if (kind := template_kind(text, metadata)) is None:
        return False
    own = {OFFER: ["reason"], REASON: ["reason"], ANSWER: ["value", "attribute"]}.get(kind, [])
    slots = [] if kind in (UNLISTED, NOTHING) else ["item", *own, "id", "title", *columns]
    used = _slots(text)
    if wrong := [slot for slot in used if slot not in slots]:
        known = ", ".join(f"{{{slot}}}" for slot in slots) or "none"
        raise InputError(f"The template {quoted(text)} has the slot {{{wrong[0]}}}. Its kind takes {known}.")
    if kind == OFFER and "item" not in used:
        raise InputError(f"The offer {quoted(text)} names no item. Write {ITEM_SLOT} in it.")
    return True


def stemmed(text: str) -> str:
    return " ".join(stems_in(text))


@lru_cache(maxsize=4096)
def _slots(text: str) -> list[str]:
    return [column_key(name) for name in _SLOT.findall(text)]


@lru_cache(maxsize=4096)
def _wording(text: str) -> list[str]:
    return list(filter(None, map(stemmed, _SLOT.split(text)[::2])))


class Templates:
    def __init__(self, bank: Bank) -> None:
        self._bank = bank
        found = [
            template
            for part, start in zip(bank.parts, bank.starts, strict=False)
            for template in _in_part(part, start)
        ]
        self.by_row = {template.row: template for template in found}
        self._by_kind = {kind: [template for template in found if template.kind == kind] for kind in KINDS}
        self.offer_rows = np.array([template.row for template in self._by_kind[OFFER]], np.int64)
        self.offer_vectors = bank.encoded(self.offer_rows).codes.vectors() if len(self.offer_rows) else None

    def of_kind(self, kind: str, among: Selection | None) -> list[Template]:
        templates = self._by_kind[kind]
        passes = self._bank.passes(np.array([template.row for template in templates], np.int64), among)
        return [template for template, is_allowed in zip(templates, passes, strict=True) if is_allowed]


def _in_part(part: Part, start: int) -> Iterator[Template]:
    for row in np.union1d(part.braced, part.labels.rows_with_any(COLUMN)).tolist():
        text, metadata = part.text(row), part.table["metadata"][row].as_py()
        if kind := template_kind(text, cells := json.loads(metadata or "{}")):
            answers = [name for name in cell_text(cells.get("answers")).split("|") if name.strip()]
            yield Template(start + row, kind, text, answers, list(map(_cue, prompts_in(metadata))))


def _cue(prompt: str) -> Cue:
    """A * stands for up to six words."""
    pattern = r"(?: \S+){0,6} ".join(re.escape(stemmed(part)) for part in prompt.split("*"))
    return Cue(re.compile(rf"\b{pattern}\b"), stemmed(prompt).split())

"""From a character and a filter on the bank's columns to the rows that may be said."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache

from corpora.errors import InputError
from corpora.languages import NAMES, Language
from corpora.names import choices, name_key, quoted
from indexes.codes import Mask
from indexes.segment import Subset
from retriever.engine.characters import COLUMN, Personas
from retriever.engine.labels import cell_values, column_name
from retriever.engine.part import Part
from retriever.models.checks import as_texts

Where = Mapping[str, Any]
Conditions = tuple[tuple[str, tuple[str, ...]], ...]  # each column must have one of its values

_CACHE_BYTES = 64 << 20
_ENTRY_BYTES = 4096  # besides its arrays
_MOST_COMPARED = 1000  # values, when looking for the one that was meant


class Character(NamedTuple):
    name: str
    persona: list[str]


class Allowed(NamedTuple):
    replies: Subset
    prompts: Subset | None


Selection = list[Allowed]  # one for each part


class Filters:
    def __init__(self, parts: Sequence[Part], personas: Personas) -> None:
        self._parts, self.personas = parts, personas
        self._cache: LRUCache[tuple[Conditions, Language | None], Selection] = LRUCache(_CACHE_BYTES, _size)
        self._lock = Lock()

    @cached_property
    def columns(self) -> list[str]:
        return sorted({column for part in self._parts for column in part.labels.columns()})

    def values(self, column: str, most: int | None = None) -> list[str]:
        found = chain(*(part.labels.values(column, most) for part in reversed(self._parts)))
        spellings = {name_key(value): value for value in found}
        return [spellings[key] for key in sorted(spellings)][:most]

    @cached_property
    def characters(self) -> dict[str, Character]:
        """Those with a persona, then those that only have lines, by the key of their name."""
        characters = {name_key(name): Character(name, persona) for name, persona in self.personas.items()}
        for name in self.values(COLUMN):
            characters.setdefault(name_key(name), Character(name, []))
        return characters

    def character(self, name: str) -> Character:
        (name,) = as_texts([name], "character")
        if name_key(name) not in self.characters:
            names = [character.name for character in self.characters.values()]
            raise InputError(
                f"The index has no character {quoted(name)}. {choices(name, names[:_MOST_COMPARED])}"
            )
        return self.characters[name_key(name)]

    def conditions(self, where: Where | None) -> Conditions:
        if not isinstance(where, Mapping | None):
            raise InputError('`where` maps columns to values. Write where={"topic": "quest"}.')
        checked = []
        for column, wanted in zip(as_texts(where, "where"), (where or {}).values(), strict=True):
            if column_name(column) not in self.columns:
                raise InputError(f"The index has no column {quoted(column)}. {choices(column, self.columns)}")
            if isinstance(wanted, Mapping):
                raise InputError(f"Only a catalogue's columns take a range. Give {quoted(column)} a value.")
            if hasattr(wanted, "tolist"):  # from NumPy or a data frame
                wanted = wanted.tolist()
            if isinstance(wanted, list | tuple | set) and not wanted:
                raise InputError(f"The filter on {quoted(column)} has no value. Give one, or leave it out.")
            values = as_texts(cell_values(wanted), "where")
            for value in filter(None, values):
                if not any(len(part.labels.rows_with(column, value)) for part in self._parts):
                    remedy = choices(value, self.values(column, _MOST_COMPARED))
                    raise InputError(f"No reply has {quoted(value)} in the column {quoted(column)}. {remedy}")
            checked.append((column_name(column), tuple(sorted(set(map(name_key, values))))))
        return tuple(checked)

    @cached_property
    def languages(self) -> dict[Language, int]:
        """Those that some reply is in, and how many are."""
        pairs = zip(NAMES, reversed(NAMES), strict=True)
        counts = {own: sum(int(part.foreign[other].sum()) for part in self._parts) for own, other in pairs}
        return {language: count for language, count in counts.items() if count}

    def select(
        self, character: Character | None, where: Where | None, language: Language | None = None
    ) -> Selection | None:
        """None if nothing is ruled out. A character may say its own lines, and those of nobody."""
        conditions = self.conditions(where) if where is not None else ()
        if character and COLUMN in self.columns:
            conditions += ((COLUMN, ("", name_key(character.name))),)
        if not conditions and not language:
            return None
        with self._lock:
            selection = self._cache.get((conditions, language))
        if selection is None:
            masks = (
                matching(part, conditions) & ~(part.foreign[language] if language else np.False_)
                for part in self._parts
            )
            selection = list(map(_allowed, self._parts, masks))
            if _size(selection) <= _CACHE_BYTES:
                with self._lock:
                    self._cache[conditions, language] = selection
        return selection


def matching(part: Part, conditions: Conditions) -> Mask:
    passes = np.ones(len(part), np.bool_)
    for column, values in conditions:
        matches = np.full(len(part), "" in values)
        if "" in values:  # a row that lacks the column is blank too
            matches[part.labels.rows_with_any(column)] = False
        for value in filter(None, values):
            matches[part.labels.rows_with(column, value)] = True
        passes &= matches
    return passes


def _allowed(part: Part, mask: Mask) -> Allowed:
    return Allowed(Subset.of(mask), Subset.of(mask[part.prompts.owners]) if part.prompts else None)


def _size(selection: Selection) -> int:
    return _ENTRY_BYTES + sum(array.nbytes for subset in filter(None, chain(*selection)) for array in subset)

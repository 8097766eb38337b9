"""Removes replies and characters from an index."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from corpora.errors import InputError
from corpora.names import listed, name_key, quoted
from indexes.codes import Mask
from retriever.engine.change import change_index
from retriever.engine.characters import COLUMN, save_personas, without
from retriever.engine.filters import Where, matching
from retriever.engine.labels import cell_values
from retriever.engine.lookup import Row, rows_of, with_ids, with_texts
from retriever.engine.part import Part, reply_id


class Wanted(NamedTuple):
    """A reply to remove. What is given beside the text must match too."""

    text: str
    id: str | None = None
    metadata: str | None = None

    def matches(self, row: Row) -> bool:
        own, other = json.loads(self.metadata or "{}"), json.loads(row[2] or "{}")
        return self.id in (None, reply_id(*row)) and all(
            _keys(cell) == _keys(other.get(column)) for column, cell in own.items()
        )


def remove_replies(
    folder: str | Path,
    named: tuple[Sequence[str], Iterable[Wanted]] | None,
    *,
    where: Where | None = None,
    character: str | None = None,
    missing_ok: bool = False,
) -> dict[str, Any]:
    """`named` holds ids and rows. `where` and `character` narrow those or, without them, the whole bank."""
    if named is None and not where and character is None:
        raise InputError("Nothing is named to remove. Give ids, texts, a file, a filter or a character.")
    with change_index(folder) as change:
        filters, parts = change.bank.filters, change.bank.parts
        conditions = filters.conditions(where)
        if character is not None:
            name = filters.character(character).name
            conditions += ((COLUMN, (name_key(name),)),)
            if named is None and not where:
                _refuse_shared(name, parts)
                save_personas(change.draft, without(filters.personas, [name]))
        chosen = [matching(part, conditions) for part in parts]
        if named and (missing := _narrow_to(chosen, parts, *named)) and not missing_ok:
            raise InputError(
                f"The index has no such reply as {listed(missing)}, so nothing was removed. "
                "Correct that, or pass `--missing-ok` to remove the others."
            )
        change.keep = [~mask for mask in chosen]
        change.write()
    return {
        "removed": len(change.bank) - change.draft.info["replies"],
        "replies": change.draft.info["replies"],
    }


def _refuse_shared(name: str, parts: list[Part]) -> None:
    for part in parts:
        own, named = part.labels.rows_with(COLUMN, name), np.bincount(part.labels.rows_with_any(COLUMN))
        if len(own) and (named[own] > 1).any():
            raise InputError(
                f"{quoted(name)} shares lines with other characters, who would lose them. Replace those "
                f"lines first, or remove them all with a filter on the column {COLUMN}."
            )


def _narrow_to(
    chosen: list[Mask], parts: list[Part], ids: Sequence[str], rows: Iterable[Wanted]
) -> list[str]:
    """Returns the ids and texts that match no chosen reply."""
    missing_ids, missing_rows = dict.fromkeys(ids), dict.fromkeys(rows)
    by_text = defaultdict(list)
    for wanted in missing_rows:
        by_text[wanted.text.strip()].append(wanted)
    for part, mask in zip(parts, chosen, strict=True):
        is_named = mask & with_ids(part, pa.array(ids, pa.string()))
        for row in rows_of(part.table.filter(is_named)):
            missing_ids.pop(reply_id(*row), None)
        alike = mask & with_texts(part, pa.array(list(by_text), pa.string()))
        for number, row in zip(np.flatnonzero(alike), rows_of(part.table.filter(alike)), strict=True):
            for wanted in by_text[row[0].strip()]:
                if wanted.matches(row):
                    is_named[number] = True
                    missing_rows.pop(wanted, None)
        mask &= is_named
    return [*missing_ids, *(wanted.text for wanted in missing_rows)]


def _keys(cell: Any) -> set[str]:
    return set(map(name_key, cell_values(cell)))

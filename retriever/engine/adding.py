"""Adds replies and personas to an index."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from corpora.errors import InputError
from corpora.layouts.bank import to_json
from corpora.layouts.registry import read_records
from corpora.names import name_key, quoted
from corpora.source import Source
from indexes.arrays import map_table
from retriever.engine.cast import check_cast
from retriever.engine.change import Change, change_index
from retriever.engine.characters import Personas, save_personas, without
from retriever.engine.distinct import distinct_rows
from retriever.engine.labels import Labels
from retriever.engine.lookup import Row, rows_of, with_ids, with_texts
from retriever.engine.part import ROW_SCHEMA, reply_id, row_hash
from retriever.engine.screening import Screening, readable
from retriever.engine.templates import COLUMN, check_template
from retriever.items.catalog import catalog_columns
from retriever.models.checks import as_texts


def add_replies(
    folder: str | Path,
    turns: Iterable[pl.DataFrame] | None,
    source: str,
    *,
    personas: Personas | None = None,
    replace: bool = False,
    screen: bool | None = None,
) -> dict[str, Any]:
    """With `replace`, a reply takes the place of the one with its id. A persona always does that by name.

    Unless `screen` says otherwise, replies are screened if the index's were.
    """
    with change_index(folder) as change, ExitStack() as spool:
        filters, duplicates, given = change.bank.filters, 0, ROW_SCHEMA.empty_table()
        screening = Screening(change.draft.info.get("screened", {}) is not None if screen is None else screen)
        if turns is not None:
            turns = screening.passed(readable(turns, change.model, source))
            if "catalog" in change.draft.info:
                turns = checked_templates(turns, catalog_columns(change.draft.info), [])
            rows = spool.enter_context(distinct_rows(turns, change.draft, source))
            given, duplicates = map_table(rows.path), rows.duplicates
        # An empty persona takes no other's place.
        named = {
            name: own
            for name, own in (personas or {}).items()
            if own or name_key(name) not in filters.characters
        }
        cast = without(filters.personas, list(named)) | named
        if named:
            save_personas(change.draft, cast)
        change.new = _not_held(change, given)
        replaced = _give_way(change, source, replace)
        if cast or filters.characters:
            new = Labels.of(change.new["metadata"]) if len(change.new) else None
            check_cast(cast, new, [part.labels for part in change.bank.parts])
        change.write()
    return {
        "added": len(change.new) - replaced,
        "replaced": replaced,
        "duplicates_dropped": duplicates + len(given) - len(change.new),
        "screened": screening.counts,
        "personas_set": len(named),
        "replies": change.draft.info["replies"],
    }


def as_turns(replies: Iterable[str | Mapping[str, Any]]) -> Iterator[pl.DataFrame]:
    if isinstance(replies, str | Mapping):
        raise InputError("`replies` is a list of texts or rows, not one. Put it in a list.")
    records = [dict(reply) if isinstance(reply, Mapping) else {"text": reply} for reply in replies]
    for record in records:
        as_texts([*record, *(cell for cell in record.values() if isinstance(cell, str))], "replies")
    return read_records(Source(Path("`replies`")), "item", enumerate(records, 1))


def checked_templates(
    turns: Iterable[pl.DataFrame], columns: list[str], found: list[str]
) -> Iterator[pl.DataFrame]:
    """Passes the turns on, and notes the templates among them in `found`."""
    may_be = pl.col("text").str.contains("{", literal=True) | pl.col("metadata").str.contains(
        f'"{COLUMN}":', literal=True
    )
    for batch in turns:
        for text, metadata in batch.filter("is_response", may_be).select("text", "metadata").iter_rows():
            if check_template(text, json.loads(metadata or "{}"), columns):
                found.append(text)
        yield batch


def _not_held(change: Change, given: pa.Table) -> pa.Table:
    alike = (part.table.filter(with_texts(part, given["text"])) for part in change.bank.parts)
    held = {_identity(row) for table in alike for row in rows_of(table)}
    is_new = (_identity(row) not in held for row in rows_of(given))
    return given.filter(np.fromiter(is_new, np.bool_, len(given))) if held else given


def _identity(row: Row) -> int:
    """By id, so that a row which comes back with its hash as its id is still the same row."""
    text, _, metadata = row
    return row_hash(text, reply_id(*row), metadata)


def _give_way(change: Change, source: str, replace: bool) -> int:
    """Take out the replies whose ids the new ones have, and count them. They pass on their other columns."""
    replaced: dict[str, str | None] = {}
    for part, keep in zip(change.bank.parts, change.keep, strict=True):
        taken = with_ids(part, change.new["id"])
        if taken.any() and not replace:
            taken_id = reply_id(*next(rows_of(part.table.slice(int(taken.argmax()), 1))))
            raise InputError(
                f"{source} gives the id {quoted(taken_id)} to a reply, and the index has another with it. "
                "Give it a new id, or pass `--replace` to put it in the other's place."
            )
        keep &= ~taken
        replaced |= {reply_id(*row): row[2] for row in rows_of(part.table.filter(taken))}
    if replaced:
        merged = [_merged(replaced.get(key or ""), own) for _, key, own in rows_of(change.new)]
        change.new = change.new.set_column(2, "metadata", pa.array(merged, pa.string()))
    return len(replaced)


def _merged(old: str | None, new: str | None) -> str | None:
    return to_json(json.loads(old) | json.loads(new)) if old and new else old or new

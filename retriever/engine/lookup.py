"""Finds a part's rows by their ids or texts."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from indexes.codes import Mask
from retriever.engine.part import Part, reply_id

Row = tuple[str, str | None, str | None]  # text, own id, metadata

_HASH_ID = "^[0-9a-f]{16}$"


def rows_of(table: pa.Table) -> Iterator[Row]:
    for batch in table.to_batches():
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def with_texts(part: Part, texts: pa.Array | pa.ChunkedArray) -> Mask:
    """Space around a text is not compared."""
    return _is_in(pc.utf8_trim_whitespace(part.table["text"]), pc.utf8_trim_whitespace(texts))


def with_ids(part: Part, ids: pa.Array | pa.ChunkedArray) -> Mask:
    found = _is_in(part.table["id"], ids)
    # A row without an id of its own goes by its hash, which is not stored.
    if hashes := set(ids.filter(pc.match_substring_regex(ids, _HASH_ID)).to_pylist()):
        found |= np.fromiter((reply_id(*row) in hashes for row in rows_of(part.table)), np.bool_, len(part))
    return found


def _is_in(column: pa.ChunkedArray, values: pa.Array | pa.ChunkedArray) -> Mask:
    return np.array(pc.is_in(column, values, skip_nulls=True), np.bool_)

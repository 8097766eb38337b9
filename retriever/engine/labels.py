"""Which rows have which value in which column: a sorted table of the metadata, for filters."""

import json
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpora.names import name_key

_SEPARATOR, _AFTER_SEPARATOR = "\x00", "\x01"
_CELLS = pa.schema({"key": pa.large_string(), "shown": pa.large_string(), "group": pa.int32()})
_NAMES = ["key", "shown", "rows"]
_PARSED_AT_ONCE = 20_000


def cell_values(cell: Any) -> list[str]:
    """As a filter names them. A list has several; a blank cell has the empty one."""
    values = cell if isinstance(cell, list | tuple | set) else [cell]
    return [_as_text(value) for value in values] or [""]


def _as_text(value: Any) -> str:
    if isinstance(value, str | None):
        return (value or "").strip()
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value, default=str)


class Labels:
    """`table` has a `key` for each column and value, the value as first `shown`, and its `rows`."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table
        self._keys, self._shown, self._rows = table.columns

    @classmethod
    def of(cls, metadata: pa.ChunkedArray) -> "Labels":
        if metadata.null_count == len(metadata):
            return cls(pa.table(dict.fromkeys(_NAMES, pa.nulls(0))))
        groups = metadata.cast(pa.large_string()).combine_chunks().dictionary_encode()
        rows = pa.table({"group": groups.indices, "row": np.arange(len(groups), dtype=np.int32)})
        cells = pa.Table.from_batches(_cells(groups.dictionary), _CELLS).join(
            rows, "group", join_type="inner"
        )
        grouped = cells.sort_by("row").group_by("key", use_threads=False)
        table = grouped.aggregate([("shown", "first"), ("row", "list")])
        table = table.select(["key", "shown_first", "row_list"]).rename_columns(_NAMES)
        return cls(table.sort_by("key").combine_chunks())

    def columns(self) -> Iterator[str]:
        position = 0
        while position < len(self._keys):
            column = self._keys[position].as_py().partition(_SEPARATOR)[0]
            yield column
            position = self._find(column + _AFTER_SEPARATOR)

    def values(self, column: str, most: int | None = None) -> list[str]:
        """Those that are not blank."""
        start, stop = self._filled(column)
        values: list[str] = self._shown[start:stop][:most].to_pylist()
        return values

    def rows_with(self, column: str, value: str) -> NDArray[np.int32]:
        key = _key(column, value)
        return self._rows_between(self._find(key), self._find(key + _SEPARATOR))

    def rows_with_any(self, column: str) -> NDArray[np.int32]:
        return self._rows_between(*self._filled(column))

    def _filled(self, column: str) -> tuple[int, int]:
        return self._find(_key(column, "") + _SEPARATOR), self._find(column_name(column) + _AFTER_SEPARATOR)

    def _rows_between(self, start: int, stop: int) -> NDArray[np.int32]:
        return np.asarray(self._rows.chunk(0)[start:stop].flatten() if start < stop else [], np.int32)

    def _find(self, key: str) -> int:
        return bisect_left(self._keys, key, key=lambda scalar: scalar.as_py())


@lru_cache(maxsize=256)
def column_name(column: str) -> str:
    return name_key(column.replace(_SEPARATOR, " ").replace(_AFTER_SEPARATOR, " "))


def _key(column: str, value: str) -> str:
    return column_name(column) + _SEPARATOR + name_key(value)


def _cells(distinct: pa.Array) -> Iterator[pa.RecordBatch]:
    for start in range(0, len(distinct), _PARSED_AT_ONCE):
        cells = [
            (_key(column, value), value, group)
            for group, text in enumerate(distinct[start : start + _PARSED_AT_ONCE].to_pylist(), start)
            for column, cell in json.loads(text).items()
            for value in cell_values(cell)
        ]
        yield pa.record_batch(list(zip(*cells, strict=True)), schema=_CELLS)

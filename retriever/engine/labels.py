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
_NAMES = ["key", "shown", "rows"]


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
        keys, shown, by_group = _numbered(groups.dictionary)
        by_row = by_group.take(groups.indices)
        labels = np.asarray(by_row.flatten())
        rows = np.asarray(by_row.value_parent_indices(), np.int32)[labels.argsort(kind="stable")]
        by_label = pa.LargeListArray.from_arrays(np.append(0, np.bincount(labels).cumsum()), rows)
        return cls(pa.table([keys, shown, by_label], _NAMES).sort_by("key"))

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


def _numbered(distinct: pa.Array) -> tuple[pa.Array, pa.Array, pa.Array]:
    """Each label's key and spelling, and for each of the `distinct` records the numbers of its labels."""
    numbers: dict[str, int] = {}
    shown: list[str] = []

    @lru_cache(maxsize=4096)
    def number(column: str, value: str) -> int:
        if (key := _key(column, value)) not in numbers:
            numbers[key] = len(shown)
            shown.append(value)
        return numbers[key]

    def labels(record: pa.Scalar) -> list[int]:
        cells = json.loads(record.as_py()).items()
        return list({number(column, value) for column, cell in cells for value in cell_values(cell)})

    by_record = pa.array(map(labels, distinct), pa.large_list(pa.int32()), size=len(distinct))
    return pa.array(list(numbers), pa.large_string()), pa.array(shown, pa.large_string()), by_record

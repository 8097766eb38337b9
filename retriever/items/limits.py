"""Hard limits on the items that may be recommended: values that an attribute must have, and ranges."""

import math
import operator
from collections.abc import Iterable, Mapping
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache

from corpora.catalog.cells import cell_text, number_in
from corpora.errors import InputError
from corpora.layouts.fields import column_key
from corpora.names import choices, quoted
from indexes.codes import Mask
from retriever.items.catalog import Allowed, Catalog
from retriever.items.keys import COLUMN, ID, value_key
from retriever.models.checks import as_texts

PREFIX = "item."  # tells an item's column from a reply's of the same name
ONE_OF, NONE_OF = "in", "not in"

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NAMES = {"min": ">=", "max": "<="}
_CACHE_BYTES = 128 << 20


class Limit(NamedTuple):
    column: str
    test: str  # a comparison with `number`, or whether the item has any of the `keys`
    number: float = 0
    keys: tuple[str, ...] = ()
    numbers: tuple[float, ...] = ()  # values that pass however they are written, as 10 does for "10.00"


class Limits:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.columns = [*catalog.columns, "id", "title"]
        self._cache: LRUCache[frozenset[Limit], Allowed] = LRUCache(
            _CACHE_BYTES, lambda one: one.nbytes + 4096
        )
        self._lock = Lock()

    def covers(self, column: str) -> bool:
        return column_key(column).startswith(PREFIX) or column_key(column) in self._catalog.columns

    def check(self, where: Mapping[str, Any] | None) -> list[Limit]:
        if not isinstance(where, Mapping | None):
            raise InputError('`where` maps columns to values. Write where={"price": {"max": 20}}.')
        limits = []
        for name, wanted in zip(as_texts(where, "where"), (where or {}).values(), strict=True):
            if (column := column_key(name).removeprefix(PREFIX)) not in self.columns:
                raise InputError(
                    f"The catalogue has no column {quoted(name)}. {choices(column, self.columns)}"
                )
            wanted = wanted.tolist() if hasattr(wanted, "tolist") else wanted
            if isinstance(wanted, Mapping | list | tuple | set) and not wanted:
                raise InputError(f"The filter on {quoted(name)} has no value. Give one, or leave it out.")
            if isinstance(wanted, Mapping):
                limits += [self._bound(column, test, bound) for test, bound in wanted.items()]
            else:
                limits.append(
                    self._values(column, wanted if isinstance(wanted, list | tuple | set) else [wanted])
                )
        return limits

    def allowed(self, limits: Iterable[Limit]) -> Allowed:
        if not (key := frozenset(limits)):
            return self._catalog.offered
        with self._lock:
            allowed = self._cache.get(key)
        if allowed is None:
            mask = np.logical_and.reduce([self._catalog.offered.mask, *map(self._passing, key)])
            allowed = Allowed(mask, self._catalog.starts)
            if allowed.nbytes < _CACHE_BYTES // 2:
                with self._lock:
                    self._cache[key] = allowed
        return allowed

    def _bound(self, column: str, test: Any, bound: Any) -> Limit:
        if (test := _NAMES.get(test, test)) not in _COMPARISONS:
            raise InputError(f"The range of {quoted(column)} has {test!r}. Use min, max, <, <=, > or >=.")
        if column not in self._catalog.numeric_columns:
            raise InputError(
                f"The column {quoted(column)} holds no numbers, so it takes no range. Give a value."
            )
        if (number := number_in(bound)) is None or not math.isfinite(number):
            raise InputError(f"The range of {quoted(column)} ends at {quoted(str(bound))}. Give a number.")
        return Limit(column, test, number)

    def _values(self, column: str, wanted: Iterable[Any]) -> Limit:
        values = as_texts(map(cell_text, wanted), "where")
        keys = [ID + value if column == "id" else value_key(column, value) for value in values]
        if column in self._catalog.numeric_columns:
            numbers = tuple(number for value in values if (number := number_in(value)) is not None)
            if len(numbers) == len(values):
                return Limit(column, ONE_OF, numbers=numbers)
        if values == [""]:
            return Limit(column, NONE_OF, keys=(COLUMN + column,))
        found = self._catalog.find(keys)
        for key, value in zip(keys, values, strict=True):
            if key not in found:
                raise InputError(
                    f"No item has {quoted(value)} in the column {quoted(column)}. Check the spelling."
                )
        return Limit(column, ONE_OF, keys=tuple(keys))

    def _passing(self, limit: Limit) -> Mask:
        """An item whose cell is blank passes no range."""
        if limit.test in _COMPARISONS:
            passes: Mask = _COMPARISONS[limit.test](self._catalog.numbers(limit.column), limit.number)
            return passes
        if limit.numbers:
            return np.isin(self._catalog.numbers(limit.column), limit.numbers)
        passes = np.zeros(len(self._catalog), np.bool_)
        for rows in self._catalog.find(limit.keys).values():
            passes[rows] = True
        return passes if limit.test == ONE_OF else ~passes

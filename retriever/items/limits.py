"""Hard limits on the items that may be recommended: values that an attribute must have, and ranges."""

import operator
from collections.abc import Iterable, Mapping
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache

from corpora.catalog.cells import amount_in, cell_text, truth_in
from corpora.errors import InputError
from corpora.layouts.fields import column_key
from corpora.names import choices, quoted
from indexes.codes import Mask
from retriever.items.catalog import Allowed, Catalog
from retriever.items.keys import COLUMN, ID, value_key
from retriever.items.measures import conversion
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
    numbers: tuple[float, ...] = ()  # values that pass however they are written: 3 for "3.00" or "2-4"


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
                limits += self._range(column, wanted)
            else:
                limits.append(self._values(column, wanted))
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

    def _range(self, column: str, wanted: Mapping[Any, Any]) -> list[Limit]:
        limits = [self._bound(column, test, bound) for test, bound in wanted.items()]
        lows, highs = ([limit.number for limit in limits if limit.test[0] == side] for side in "><")
        if lows and highs and max(lows) > min(highs):
            raise InputError(f"The range of {quoted(column)} starts above its end. Swap the two numbers.")
        return limits

    def _bound(self, column: str, test: Any, bound: Any) -> Limit:
        if (test := _NAMES.get(test, test)) == "!=":
            limit = self._values(column, bound)
            return limit._replace(test=NONE_OF if limit.test == ONE_OF else ONE_OF)
        if test not in _COMPARISONS:
            raise InputError(
                f"The filter on {quoted(column)} has {quoted(str(test))}. Use min, max, <, >, <=, >= or !=."
            )
        if column not in self._catalog.units:
            raise InputError(
                f"The column {quoted(column)} holds no numbers, so it takes no range. Give a value."
            )
        if (number := self._number(column, bound)) is None:
            raise InputError(f"The range of {quoted(column)} ends at {quoted(str(bound))}. Give a number.")
        return Limit(column, test, number)

    def _number(self, column: str, value: Any) -> float | None:
        """In the column's unit."""
        amount = amount_in(value)
        factor = amount and amount.low == amount.high and conversion(amount.unit, self._catalog.units[column])
        return amount.low * factor if amount and factor else None

    def _values(self, column: str, wanted: Any) -> Limit:
        values = as_texts(
            map(cell_text, wanted if isinstance(wanted, list | tuple | set) else [wanted]), "where"
        )
        if column in self._catalog.units:
            numbers = tuple(number for value in values if (number := self._number(column, value)) is not None)
            if len(numbers) == len(values):
                return Limit(column, ONE_OF, numbers=numbers)
        if values == [""]:
            return Limit(column, NONE_OF, keys=(COLUMN + column,))
        keys = [ID + value if column == "id" else value_key(column, value) for value in values]
        found = self._catalog.find(keys)
        for key, value in zip(keys, values, strict=True):
            if key not in found and truth_in(value) is None:
                raise InputError(
                    f"No item has {quoted(value)} in the column {quoted(column)}. Check the spelling."
                )
        return Limit(column, ONE_OF, keys=tuple(keys))

    def _passing(self, limit: Limit) -> Mask:
        """A cell that is a range must lie wholly within a bound, and a blank one passes none."""
        passes = np.zeros(len(self._catalog), np.bool_)
        if limit.test in _COMPARISONS:
            passes |= _COMPARISONS[limit.test](
                self._catalog.numbers(limit.column)[:, int(limit.test[0] == "<")], limit.number
            )
        for number in limit.numbers:
            low, high = self._catalog.numbers(limit.column).T
            passes |= (low <= number) & (number <= high)
        for rows in self._catalog.find(limit.keys).values():
            passes[rows] = True
        return ~passes if limit.test == NONE_OF else passes

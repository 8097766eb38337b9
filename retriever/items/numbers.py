"""A column's numbers in one unit, read by the column's own convention for decimals."""

from array import array
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpora.catalog.cells import Amount
from retriever.items.measures import conversion, unit_in_name


class NumberColumn:
    def __init__(self) -> None:
        self._rows, self._bounds, self._kinds = array("i"), array("d"), array("i")
        self._numbered: dict[tuple[str, str, bool], int] = {}

    def add(self, row: int, amount: Amount) -> None:
        self._rows.append(row)
        self._bounds.extend(amount[:2])
        self._kinds.append(self._numbered.setdefault(amount[2:], len(self._numbered)))

    def finish(
        self, name: str, count: int, earlier: dict[str, Any] | None
    ) -> tuple[NDArray[np.float64], dict[str, Any]]:
        """Each row's least and greatest value, and the column's record. It keeps an `earlier` unit."""
        units: Counter[str] = Counter()
        for (unit, _, _), size in zip(self._numbered, np.bincount(self._kinds).tolist(), strict=True):
            units[unit] += size * (3 if unit else 1)  # a stray letter, as in an ISBN, is no unit
        marks = {mark for _, mark, is_sure in self._numbered if is_sure and mark}
        record = {
            "unit": unit_in_name(name) or units.most_common(1)[0][0],
            "decimal": "," if marks == {","} else ".",
        }
        if earlier:
            record = earlier | ({"decimal": record["decimal"]} if marks else {})
        factors = [
            (conversion(unit, record["unit"]) or np.nan)
            * (1 if is_sure or record["decimal"] == "." else 1e3 if mark == "." else 1e-3)
            for unit, mark, is_sure in self._numbered
        ]
        column = np.full((count, 2), np.nan)
        column[np.asarray(self._rows)] = (
            np.reshape(self._bounds, (-1, 2)) * np.take(factors, self._kinds)[:, None]
        )
        return column.round(9), record | {"count": len(self._rows)}

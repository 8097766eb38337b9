"""Vectors as they are stored: a signed byte for each value, and a scale for each row."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Rows = NDArray[np.int64]
Mask = NDArray[np.bool_]

_SORTED_WHOLE = 300  # scores; for so few, that is quicker than selecting first
_SCAN_ROWS = 512  # as floats, a block stays in a core's cache


class Codes(NamedTuple):
    values: NDArray[np.int8]
    scales: Floats

    @classmethod
    def of(cls, vectors: Floats) -> "Codes":
        scales = np.maximum(np.abs(vectors).max(axis=1), np.float32(1e-12)) / np.float32(127)
        return cls(np.rint(vectors / scales[:, None]).astype(np.int8), scales)

    def take(self, rows: Rows) -> "Codes":
        return Codes(self.values.take(rows, 0), self.scales.take(rows))  # three times as fast as indexing

    def vectors(self, rows: Rows | slice = slice(None)) -> Floats:
        vectors = self.values[rows].astype(np.float32)
        vectors *= self.scales[rows, None]
        return vectors

    def score(self, query: Floats, rows: Rows) -> Floats:
        values, scales = self.take(rows)
        scores: Floats = (values.astype(np.float32) @ query) * scales
        return scores

    def scan(self, queries: Floats, rows: Rows | None = None) -> Floats:
        """(query, row): the inner products with every row, or with some."""
        scores = np.empty((len(queries), len(self.scales if rows is None else rows)), np.float32)
        for start in range(0, scores.shape[1], _SCAN_ROWS):
            block = slice(start, start + _SCAN_ROWS)
            values = self.values[block] if rows is None else self.values.take(rows[block], 0)
            # A product for each query, so that its scores don't depend on its neighbours.
            scores[:, block] = (values.astype(np.float32) @ queries[:, :, None])[..., 0]
        scores *= self.scales if rows is None else self.scales[rows]
        return scores


def best(scores: Floats, count: int) -> Rows:
    """The positions of the `count` highest scores, best first."""
    if len(scores) <= max(2 * count, _SORTED_WHOLE):
        return np.argsort(-scores, kind="stable")[:count]
    top = np.sort(np.argpartition(scores, -count)[-count:])
    return top[np.argsort(-scores[top], kind="stable")]

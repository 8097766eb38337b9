"""Vectors as they are stored: a signed byte for each value, and a scale for each row."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Rows = NDArray[np.int64]

_SCAN_ROWS = 512  # as floats, a block stays in a core's cache


class Codes(NamedTuple):
    values: NDArray[np.int8]
    scales: Floats

    @classmethod
    def of(cls, vectors: Floats) -> "Codes":
        scales = np.maximum(np.abs(vectors).max(axis=1), np.float32(1e-12)) / np.float32(127)
        return cls(np.rint(vectors / scales[:, None]).astype(np.int8), scales)

    def vectors(self, rows: Rows | slice = slice(None)) -> Floats:
        vectors = self.values[rows].astype(np.float32)
        vectors *= self.scales[rows, None]
        return vectors

    def score(self, query: Floats, rows: Rows | slice) -> Floats:
        scores: Floats = (self.values[rows].astype(np.float32) @ query) * self.scales[rows]
        return scores

    def scan(self, query: Floats) -> Floats:
        """The inner product of `query` with every row."""
        starts = range(0, len(self.scales), _SCAN_ROWS)
        return np.concatenate([self.score(query, slice(start, start + _SCAN_ROWS)) for start in starts])


def best(scores: Floats, count: int) -> Rows:
    """The positions of the `count` highest scores, best first."""
    if len(scores) <= 8 * count:
        return np.argsort(-scores, kind="stable")[:count]
    top = np.sort(np.argpartition(scores, -count)[-count:])
    return top[np.argsort(-scores[top], kind="stable")]

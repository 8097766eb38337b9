"""Recall against the float vectors, and the least search effort that reaches a target."""

from bisect import bisect_left
from collections import Counter
from dataclasses import replace

import faiss
import numpy as np

from corpora.progress import progress
from indexes.codes import Floats, Rows
from indexes.segment import Effort, Segment

RECALL_AT = 10
_DEPTHS = (640, 2560)  # less would find the top 10, but not the rest of a shortlist
_BLOCK_ROWS = 8192


class ExactNeighbours:
    """Each query's best rows, kept up to date as float vectors stream past."""

    def __init__(self, queries: Floats) -> None:
        self._queries = queries
        self._heap = faiss.ResultHeap(len(queries), RECALL_AT, keep_max=True)

    def add(self, vectors: Floats, first_row: int) -> None:
        for start in range(0, len(vectors), _BLOCK_ROWS):
            block = vectors[start : start + _BLOCK_ROWS]
            scores, rows = faiss.knn(self._queries, block, RECALL_AT, faiss.METRIC_INNER_PRODUCT)
            self._heap.add_result(scores, np.where(rows < 0, -1, rows + first_row + start))

    @property
    def rows(self) -> Rows:
        rows: Rows = self._heap.I
        return rows


def recall(segment: Segment, queries: Floats, truth: Rows) -> float:
    """The share of the true top 10 that the search returns. Rows with equal vectors count as each other."""

    def stored(rows: Rows) -> Counter[bytes]:
        return Counter(map(np.ndarray.tobytes, segment.codes.values[rows[rows >= 0]]))

    hits = sum(
        (stored(found.rows) & stored(rows)).total()
        for found, rows in zip(segment.search(queries, RECALL_AT), truth, strict=True)
    )
    return float(hits / np.count_nonzero(truth >= 0))


def tune(segment: Segment, lists: int, queries: Floats, truth: Rows, target: float) -> Effort | None:
    """The fewest probes whose recall reaches `target`, at the least depth where any do."""
    probes = sorted({round(lists * 2 ** (-step / 4)) for step in range(33)} - {0})
    with progress("Tuning", unit="settings") as bar:

        def reaches(effort: Effort) -> bool:
            bar.update()
            return recall(replace(segment, effort=effort), queries, truth) >= target

        for depth in _DEPTHS:
            efforts = [Effort(count, depth) for count in probes]
            if (first := bisect_left(efforts, True, key=reaches)) < len(efforts):
                return efforts[first]
    return None

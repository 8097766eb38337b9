"""Recall against the float vectors, and the least search effort that reaches a target."""

from bisect import bisect_left
from collections import Counter
from dataclasses import replace
from functools import cache

import faiss
import numpy as np

from corpora.progress import progress
from indexes.codes import Floats, Rows
from indexes.segment import Effort, Segment

RECALL_AT = 10
_DEPTHS = (128, 256, 512, 2048)
_BLOCK_ROWS = 8192


class ExactNeighbours:
    """Each query's best rows, kept up to date as float vectors stream past."""

    def __init__(self, queries: Floats) -> None:
        self._queries = queries
        self._heap = faiss.ResultHeap(len(queries), RECALL_AT, keep_max=True)
        self._seen = 0

    def add(self, vectors: Floats) -> None:
        for start in range(0, len(vectors), _BLOCK_ROWS):
            block = vectors[start : start + _BLOCK_ROWS]
            scores, rows = faiss.knn(self._queries, block, RECALL_AT, faiss.METRIC_INNER_PRODUCT)
            self._heap.add_result(scores, np.where(rows < 0, -1, rows + self._seen))
            self._seen += len(block)

    @property
    def rows(self) -> Rows:
        rows: Rows = self._heap.I
        return rows


def recall(segment: Segment, queries: Floats, truth: Rows) -> float:
    """The share of the true top 10 that the search returns. Rows with equal vectors count as each other."""

    def stored(rows: Rows) -> Counter[bytes]:
        return Counter(map(np.ndarray.tobytes, segment.codes.values[rows[rows >= 0]]))

    found = sum(
        (stored(segment.search(query, RECALL_AT)[0]) & stored(rows)).total()
        for query, rows in zip(queries, truth, strict=True)
    )
    return float(found / np.count_nonzero(truth >= 0))


def tune(segment: Segment, lists: int, queries: Floats, truth: Rows, target: float) -> Effort | None:
    """The cheapest effort whose recall reaches `target`, if any does."""
    steps = sorted({round(lists * 2 ** (-step / 4)) for step in range(33)} - {0})
    ladder = [
        Effort(probes, depth)
        for depth, share in zip(_DEPTHS, (1 / 16, 1 / 4, 1 / 2, 1), strict=True)
        for probes in steps
        if probes <= lists * share
    ]
    with progress("Tuning", unit="settings") as bar:

        @cache
        def reaches(effort: Effort) -> bool:
            bar.update()
            return recall(replace(segment, effort=effort), queries, truth) >= target

        # Scoring deeper pays only once many lists are scanned, so each depth has its share of them.
        for depth in _DEPTHS:
            rungs = [effort for effort in ladder if effort.depth == depth]
            if reaches(rungs[-1]):
                return rungs[bisect_left(rungs, True, key=reaches)]
    return None

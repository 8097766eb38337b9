"""Builds a segment from a stream of vectors and from the rows of other segments, without holding them."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from corpora.drafts import Draft
from indexes.arrays import append_array, map_array
from indexes.codes import Codes, Floats, Mask
from indexes.segment import MOST_ROWS_SCANNED, PARTITIONS, SCALES, VALUES, Segment

if TYPE_CHECKING:
    from indexes.tuning import ExactNeighbours

_COPIED_AT_ONCE = 65_536
_STILL_TUNED = 0.9  # a segment that is left with less of the rows it was tuned on is partitioned again
_STEP = 3  # a segment is at least this many times the next, so there are few and a row is seldom copied


def left_separate(sizes: list[int], new: int, smallest: int = MOST_ROWS_SCANNED) -> int:
    """How many segments stay as they are. The rest are merged with the `new` rows."""
    count = len(sizes)
    while new and count and (sizes[count - 1] <= smallest or sizes[count - 1] < _STEP * new):
        count -= 1
        new += sizes[count]
    return count


class SegmentWriter:
    """`queries` are vectors like those that will be searched for: rows are a poor stand-in for them.

    Copies come first, then new vectors.
    """

    def __init__(self, draft: Draft, name: str, queries: Floats, *, on_gpu: bool = False) -> None:
        self._draft, self._name, self._queries, self._on_gpu = draft, name, queries, on_gpu
        self._unranked: list[tuple[Floats, int]] = []
        self._values, self._scales = draft.path(f"{name}/{VALUES}"), draft.path(f"{name}/{SCALES}")
        self._copies: list[tuple[Segment, Mask]] = []
        self._rows = self._copied_rows = 0

    def copy(self, segment: Segment, keep: Mask) -> None:
        rows = np.flatnonzero(keep)
        for start in range(0, len(rows), _COPIED_AT_ONCE):
            self._append(segment.codes.take(rows[start : start + _COPIED_AT_ONCE]))
        self._copies.append((segment, keep))
        self._copied_rows = self._rows

    def add(self, vectors: Floats) -> None:
        self._unranked.append((vectors, self._rows))
        self._append(Codes.of(vectors))
        while self._rows > MOST_ROWS_SCANNED and self._unranked:
            self._truth.add(*self._unranked.pop(0))

    def finish(self, target: float) -> dict[str, Any]:
        """Choose and tune the search, and return the record that `Segment.load` takes."""
        search = (self._inherit() or self._partition(target)) if self._rows > MOST_ROWS_SCANNED else None
        return {
            "name": self._name,
            "rows": self._rows,
            "width": self._queries.shape[1],
            "search": search or {"type": "exact"},
        }

    @cached_property
    def _truth(self) -> "ExactNeighbours":
        from indexes.tuning import ExactNeighbours  # a small segment is written without FAISS

        return ExactNeighbours(self._queries)

    def _append(self, codes: Codes) -> None:
        append_array(self._values, codes.values, "i1")
        append_array(self._scales, codes.scales, "<f4")
        self._rows += len(codes.scales)

    def _inherit(self) -> dict[str, Any] | None:
        """The search of the segment that this one copies, if it only lacks a few of the rows."""
        if len(self._copies) != 1 or self._rows > self._copied_rows:
            return None
        segment, keep = self._copies[0]
        tuned_rows = segment.tuning.get("tuned_rows", len(segment))
        if self._rows < _STILL_TUNED * tuned_rows or not segment.partitions:
            return None
        segment.partitions.keeping(keep).save(self._draft.path(f"{self._name}/{PARTITIONS}"))
        return segment.tuning | {"tuned_rows": tuned_rows}

    def _partition(self, target: float) -> dict[str, Any] | None:
        from indexes.partitions import Partitions
        from indexes.tuning import recall, tune

        codes = Codes(map_array(self._values, "i1").reshape(self._rows, -1), map_array(self._scales, "<f4"))
        for start in range(0, self._copied_rows, _COPIED_AT_ONCE):
            copied = slice(start, min(start + _COPIED_AT_ONCE, self._copied_rows))
            self._truth.add(codes.vectors(copied), start)
        queries, truth = self._queries, self._truth.rows
        partitions = Partitions.build(codes, queries, on_gpu=self._on_gpu)
        segment = Segment(codes, partitions)
        # Copied rows are known only rounded, which hides the misses that rounding causes: up to half of them.
        segment.effort = tune(
            segment, partitions.lists, queries, truth, (1 + target) / 2 if self._copies else target
        )
        if segment.effort is None:
            return None
        partitions.save(self._draft.path(f"{self._name}/{PARTITIONS}"))
        return {
            "type": "ivf-pq",
            "lists": partitions.lists,
            **segment.effort._asdict(),
            "recall_target": target,
            "recall@10": round(recall(segment, queries, truth), 4),
            "tuning_queries": len(queries),
        }

"""Builds a segment from a stream of vectors, without holding them."""

from typing import Any

from corpora.artifacts import Draft
from indexes.arrays import append_array, map_array
from indexes.codes import Codes, Floats
from indexes.partitions import Partitions
from indexes.segment import PARTITIONS, SCALES, VALUES, Segment
from indexes.tuning import ExactNeighbours, recall, tune

MOST_ROWS_SCANNED = 20_000  # about a millisecond


class SegmentWriter:
    """`queries` are vectors like those that will be searched for: rows are a poor stand-in for them."""

    def __init__(self, draft: Draft, name: str, queries: Floats) -> None:
        self._draft, self._name, self._queries = draft, name, queries
        self._truth = ExactNeighbours(queries)
        self._values, self._scales = draft.path(f"{name}/{VALUES}"), draft.path(f"{name}/{SCALES}")

    def add(self, vectors: Floats) -> None:
        codes = Codes.of(vectors)
        append_array(self._values, codes.values, "i1")
        append_array(self._scales, codes.scales, "<f4")
        self._truth.add(vectors)

    def finish(self, target: float) -> dict[str, Any]:
        """Choose and tune the search, and return the record that `Segment.load` takes."""
        width = self._queries.shape[1]
        segment = Segment(
            Codes(map_array(self._values, "i1").reshape(-1, width), map_array(self._scales, "<f4"))
        )
        search = self._partition(segment, target) if len(segment) > MOST_ROWS_SCANNED else None
        return {
            "name": self._name,
            "rows": len(segment),
            "width": width,
            "search": search or {"type": "exact"},
        }

    def _partition(self, segment: Segment, target: float) -> dict[str, Any] | None:
        queries, truth = self._queries, self._truth.rows
        segment.partitions = Partitions.build(segment.codes, queries)
        effort = tune(segment, segment.partitions.lists, queries, truth, target)
        if effort is None:
            return None
        segment.effort = effort
        segment.partitions.save(self._draft.path(f"{self._name}/{PARTITIONS}"))
        return {
            "type": "ivf-pq",
            "lists": segment.partitions.lists,
            **effort._asdict(),
            "recall_target": target,
            "recall@10": round(recall(segment, queries, truth), 4),
            "tuning_queries": len(queries),
        }

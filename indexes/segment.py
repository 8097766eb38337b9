"""An immutable run of vectors, and the search over it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from corpora.artifacts import Artifact
from indexes.arrays import map_array
from indexes.codes import Codes, Floats, Mask, Rows, best

if TYPE_CHECKING:
    from indexes.gpu import FaissScanner, TorchScanner
    from indexes.partitions import Partitions

VALUES, SCALES, PARTITIONS = "vectors.i8", "scales.f32", "partitions.faiss"
MOST_ROWS_SCANNED = 20_000  # about a millisecond

_SCANNED_SHARE = 1 / 16  # scanning this many rows costs as much as scanning every list's codes
_BROAD = 4  # a filter is broad near a query if it lets through one in so many of the best rows
_MOST_SCORES = 4_000_000  # held at once by a scan
_MOST_FROM_GPU = 2048  # FAISS's limit
_SPARE_FROM_GPU = 32  # rows, for those that half precision puts out of order


class Effort(NamedTuple):
    probes: int  # lists that are scanned
    depth: int  # codes whose rows are then scored from the stored vectors


class Found(NamedTuple):
    """Best first."""

    rows: Rows
    scores: Floats

    @classmethod
    def best_of(cls, rows: Rows | None, scores: Floats, count: int) -> "Found":
        top = best(scores, count)
        return cls(top if rows is None else rows[top], scores[top])

    @classmethod
    def merged(cls, by_segment: Sequence["Found"], starts: Sequence[int], count: int) -> "Found":
        """With rows numbered through all the segments, which begin at `starts`."""
        if len(by_segment) <= 1:
            return by_segment[0] if by_segment else NOTHING
        rows = [found.rows + start for found, start in zip(by_segment, starts, strict=False)]
        return cls.best_of(
            np.concatenate(rows), np.concatenate([found.scores for found in by_segment]), count
        )


NOTHING = Found(np.empty(0, np.int64), np.empty(0, np.float32))


class Subset(NamedTuple):
    """The rows that a search may return."""

    mask: Mask
    rows: Rows

    @classmethod
    def of(cls, mask: Mask) -> "Subset":
        return cls(mask, np.flatnonzero(mask))


@dataclass
class Segment:
    codes: Codes
    partitions: "Partitions | None" = None
    effort: Effort | None = None
    tuning: dict[str, Any] = field(default_factory=dict)  # the record of its partitions
    scanner: "FaissScanner | TorchScanner | None" = None

    @classmethod
    def load(cls, artifact: Artifact, info: dict[str, Any]) -> "Segment":
        name, search = info["name"], info["search"]
        values = map_array(artifact.path(f"{name}/{VALUES}"), "i1").reshape(info["rows"], info["width"])
        codes = Codes(values, map_array(artifact.path(f"{name}/{SCALES}"), "<f4"))
        if search["type"] == "exact":
            return cls(codes)
        from indexes.partitions import Partitions  # a small index starts without FAISS

        partitions = Partitions.load(artifact.path(f"{name}/{PARTITIONS}"))
        return cls(codes, partitions, Effort(search["probes"], search["depth"]), search)

    def copy_to_gpu(self) -> None:
        from indexes.gpu import open_scanner  # brings in torch

        self.scanner = self.scanner or open_scanner(self.codes)

    def __len__(self) -> int:
        return len(self.codes.scales)

    def search(
        self, queries: Floats, count: int, *, exact: bool = False, among: Subset | None = None
    ) -> list[Found]:
        """For each query, the `count` rows (or all, if there are fewer) with the highest inner product."""
        size = len(among.rows) if among else len(self)
        if self.scanner and not among and count + _SPARE_FROM_GPU <= min(size, _MOST_FROM_GPU):
            return self._rescored(
                queries, np.sort(self.scanner.nearest(queries, count + _SPARE_FROM_GPU)), count
            )
        is_narrow = among and size <= max(MOST_ROWS_SCANNED, _SCANNED_SHARE * len(self))
        if exact or is_narrow or count >= size or not self.effort:
            return self._scan(queries, count, among)
        if among:
            return [self._search_among(query[None], count, among) for query in queries]
        return self._probe(queries, count)

    def _search_among(self, query: Floats, count: int, among: Subset) -> Found:
        if _BROAD * len(among.rows) >= len(self):
            (found,) = self.search(query, _BROAD * count)
            if len(inside := np.flatnonzero(among.mask[found.rows])[:count]) == count:
                return Found(found.rows[inside], found.scores[inside])
        return self._probe(query, count, among)[0]

    def _probe(self, queries: Floats, count: int, among: Subset | None = None) -> list[Found]:
        """With a filter it scans every list, since the rows that pass may all lie far from the query."""
        assert self.partitions and self.effort
        copies = self.partitions.codes // len(self)  # a scan of every list meets them all
        depth = max(self.effort.depth * (copies if among else 1), (count + count // 2) * copies)
        probes, allowed = (self.partitions.lists, among.mask) if among else (self.effort.probes, None)
        return self._rescored(queries, self.partitions.search(queries, depth, probes, allowed), count, among)

    def _rescored(
        self, queries: Floats, candidates: Iterable[Rows], count: int, among: Subset | None = None
    ) -> list[Found]:
        return [
            Found.best_of(rows, self.codes.score(query, rows), count)
            if len(rows) >= count
            else self._scan(query[None], count, among)[0]
            for query, rows in zip(queries, candidates, strict=True)
        ]

    def _scan(self, queries: Floats, count: int, among: Subset | None) -> list[Found]:
        rows, step = among.rows if among else None, max(1, _MOST_SCORES // len(self))
        return [
            Found.best_of(rows, scores, count)
            for start in range(0, len(queries), step)
            for scores in self.codes.scan(queries[start : start + step], rows)
        ]

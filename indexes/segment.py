"""An immutable run of vectors, and the search over it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from corpora.artifacts import Artifact
from indexes.arrays import map_array
from indexes.codes import Codes, Floats, Rows, best

if TYPE_CHECKING:
    from indexes.partitions import Partitions

VALUES, SCALES, PARTITIONS = "vectors.i8", "scales.f32", "partitions.faiss"


class Effort(NamedTuple):
    probes: int  # lists that are scanned
    depth: int  # rows that are then scored from the stored vectors


@dataclass
class Segment:
    codes: Codes
    partitions: "Partitions | None" = None
    effort: Effort | None = None

    @classmethod
    def load(cls, artifact: Artifact, info: dict[str, Any]) -> "Segment":
        name, search = info["name"], info["search"]
        values = map_array(artifact.path(f"{name}/{VALUES}"), "i1").reshape(info["rows"], info["width"])
        codes = Codes(values, map_array(artifact.path(f"{name}/{SCALES}"), "<f4"))
        if search["type"] == "exact":
            return cls(codes)
        from indexes.partitions import Partitions  # a small index starts without FAISS

        partitions = Partitions.load(artifact.path(f"{name}/{PARTITIONS}"))
        return cls(codes, partitions, Effort(search["probes"], search["depth"]))

    def __len__(self) -> int:
        return len(self.codes.scales)

    def search(self, query: Floats, count: int, *, exact: bool = False) -> tuple[Rows, Floats]:
        """The `count` rows (or all, if there are fewer) with the highest inner product, best first."""
        if self.partitions and self.effort and not exact and count < len(self):
            depth = max(self.effort.depth, count + count // 2)
            rows = np.sort(self.partitions.search(query, depth, self.effort.probes))
            if len(rows) >= count:
                scores = self.codes.score(query, rows)
                top = best(scores, count)
                return rows[top], scores[top]
        scores = self.codes.scan(query)
        top = best(scores, count)
        return top, scores[top]

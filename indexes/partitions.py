"""A FAISS inverted file with 4-bit product codes, which finds the rows worth scoring exactly."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import faiss
import numpy as np

from corpora.progress import progress
from indexes.codes import Codes, Floats, Rows

_SAMPLE_FOR_EACH_LIST = 48
_ADD_ROWS = 32_768


@dataclass
class Partitions:
    """`index` takes queries as they come, and holds the transform into the space where it searches."""

    index: Any

    def __post_init__(self) -> None:
        self._lists = faiss.extract_index_ivf(self.index)

    @classmethod
    def build(cls, codes: Codes, queries: Floats) -> "Partitions":
        count, width = codes.values.shape
        lists = 2 ** round(np.log2(2 * np.sqrt(count)))
        rng = np.random.default_rng(0)
        sample = codes.vectors(np.sort(rng.choice(count, min(count, lists * _SAMPLE_FOR_EACH_LIST), False)))
        centre = sample.mean(axis=0)  # moves all of a query's scores alike
        for_rows, for_queries = _query_aware_space(queries, rng)

        inner = faiss.index_factory(width, f"IVF{lists},PQ{width // 2}x4fs", faiss.METRIC_INNER_PRODUCT)
        inner.cp.niter = 10
        inner.cp.min_points_per_centroid = 1
        with progress("Partitioning", total=count, unit="replies") as bar:
            inner.train((sample - centre) @ for_rows)
            for start in range(0, count, _ADD_ROWS):
                vectors = codes.vectors(slice(start, start + _ADD_ROWS))
                inner.add((vectors - centre) @ for_rows)
                bar.update(len(vectors))

        transform = faiss.LinearTransform(width, width, False)
        faiss.copy_array_to_vector(for_queries.T.ravel(), transform.A)
        transform.is_trained = True
        return cls(faiss.IndexPreTransform(transform, inner))

    @classmethod
    def load(cls, path: Path) -> "Partitions":
        return cls(faiss.read_index(str(path)))

    def save(self, path: Path) -> None:
        with path.open("wb") as file:  # through Python, so that a full disk is an OSError
            faiss.write_index(self.index, faiss.PyCallbackIOWriter(file.write))

    @property
    def lists(self) -> int:
        return int(self._lists.nlist)

    def search(self, query: Floats, depth: int, probes: int) -> Rows:
        """Up to `depth` rows from the `probes` most promising lists."""
        threads = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)  # waking a second thread costs one query more than it gains
        try:
            rows: Rows = self.index.search(
                query[None], depth, params=faiss.SearchParametersIVF(nprobe=probes)
            )[1]
        finally:
            faiss.omp_set_num_threads(threads)
        return rows[rows >= 0]


def _query_aware_space(queries: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Two maps, for rows and for queries, that keep inner products.

    Queries lie far from rows and use some directions more than others. Stretching the rows along those
    makes k-means and the product codes minimise the error in scores, not in distances.
    """
    width = queries.shape[1]
    moments = queries.T.astype(np.float64) @ queries
    strength, axes = np.linalg.eigh(moments / np.trace(moments) * width + 0.05 * np.eye(width))
    rotation = np.linalg.qr(rng.standard_normal((width, width)))[0]  # an equal share for each sub-quantiser
    stretch = np.sqrt(strength)
    return (axes * stretch @ rotation).astype(np.float32), (axes / stretch @ rotation).astype(np.float32)

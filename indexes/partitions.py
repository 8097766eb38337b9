"""A FAISS inverted file with 4-bit product codes, which finds the rows worth scoring exactly."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from faiss.contrib.ivf_tools import add_preassigned

from corpora.progress import progress
from indexes.codes import Codes, Floats, Mask, Rows

_SAMPLE_FOR_EACH_LIST = 28
_ITERATIONS = 6
_CODE_SAMPLE = 10_000
_KEPT_VARIANCE = 0.997
_AXES_STEP = 16
_ADD_ROWS = 16_384
_QUERY_BY_QUERY = 11  # the quickest of FAISS's ways to scan, also for a batch
_NEAR_LISTS, _ACROSS = 8, 1.5  # among which a row's second list is chosen, and the weight of its direction


@dataclass
class Partitions:
    """`index` takes queries as they come, and holds the transform into the space where it searches."""

    index: Any

    def __post_init__(self) -> None:
        self._lists = faiss.downcast_index(self.index.index)
        self._lists.implem = _QUERY_BY_QUERY
        transform = faiss.downcast_VectorTransform(self.index.chain.at(0))
        self._axes = faiss.vector_to_array(transform.A).reshape(transform.d_out, -1)

    @classmethod
    def build(cls, codes: Codes, queries: Floats, *, on_gpu: bool = False) -> "Partitions":
        count, width = codes.values.shape
        lists = 2 ** round(np.log2(3 * np.sqrt(count)))
        rng = np.random.default_rng(0)
        sample = codes.vectors(rng.choice(count, min(count, lists * _SAMPLE_FOR_EACH_LIST), replace=False))
        centre = sample.mean(axis=0)  # moves all of a query's scores alike
        axes = _scoring_axes(sample - centre, queries, rng)
        with progress("Partitioning", total=count, unit="rows") as bar:
            inner = _trained_lists((sample - centre) @ axes, lists, on_gpu)
            for start in range(0, count, _ADD_ROWS):
                vectors = (codes.vectors(slice(start, start + _ADD_ROWS)) - centre) @ axes
                rows = np.arange(start, start + len(vectors))  # named, since FAISS keeps only its address
                for homes in _homes(vectors, inner.quantizer):
                    add_preassigned(inner, vectors, homes, rows)
                bar.update(len(vectors))

        transform = faiss.LinearTransform(width, axes.shape[1], False)
        faiss.copy_array_to_vector(axes.T.ravel(), transform.A)
        transform.is_trained = True
        return cls(faiss.IndexPreTransform(transform, _fast_scan(inner)))

    @classmethod
    def load(cls, path: Path) -> "Partitions":
        return cls(faiss.read_index(str(path)))

    def save(self, path: Path) -> None:
        with path.open("wb") as file:  # through Python, so that a full disk is an OSError
            faiss.write_index(self.index, faiss.PyCallbackIOWriter(file.write))

    @property
    def codes(self) -> int:
        """Two for each row, or one in an index from before format 5."""
        return int(self._lists.ntotal)

    @property
    def lists(self) -> int:
        return int(self._lists.nlist)

    def search(self, queries: Floats, depth: int, probes: int, allowed: Mask | None = None) -> list[Rows]:
        """For each query, the rows of the `depth` best codes in the `probes` most promising lists."""
        selector = None if allowed is None else _selector(allowed)
        settings = faiss.SearchParametersIVF(nprobe=probes, sel=selector)
        threads = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)  # waking a second thread costs a few queries more than it gains
        try:
            found = self._lists.search((self._axes @ queries[..., None])[..., 0], depth, params=settings)[1]
        finally:
            faiss.omp_set_num_threads(threads)
        return [_distinct(rows) for rows in found]

    def keeping(self, keep: Mask) -> "Partitions":
        """A copy with some of the rows, numbered afresh, and nothing left of the others."""
        copy = Partitions(faiss.deserialize_index(faiss.serialize_index(self.index)))
        copy.index.remove_ids(_selector(~keep))
        numbers, lists = np.cumsum(keep) - 1, copy._lists.invlists
        copy.index.ntotal = copy._lists.ntotal = lists.compute_ntotal()  # older releases of FAISS miscount
        for number in filter(lists.list_size, range(self.lists)):
            rows = faiss.rev_swig_ptr(lists.get_ids(number), lists.list_size(number))
            rows[:] = numbers[rows]
        return copy


def _distinct(rows: Rows) -> Rows:
    """Ascending, and without the -1 that fills a short result. Several times as fast as `np.unique`."""
    rows.sort()
    is_new = rows >= 0
    is_new[1:] &= rows[1:] != rows[:-1]
    distinct: Rows = rows[is_new]
    return distinct


def _selector(allowed: Mask) -> Any:
    return faiss.IDSelectorBitmap(np.packbits(allowed, bitorder="little"))


def _scoring_axes(rows: Floats, queries: Floats, rng: np.random.Generator) -> Floats:
    """A basis without the directions in which rows hardly vary or queries hardly look."""
    spread, axes = np.linalg.eigh(rows.T.astype(np.float64) @ rows)
    score_variance = spread * ((queries @ axes) ** 2).mean(axis=0)
    order = np.argsort(-score_variance)
    needed = np.count_nonzero(score_variance[order].cumsum() < _KEPT_VARIANCE * score_variance.sum())
    kept = axes[:, order[: (needed // _AXES_STEP + 1) * _AXES_STEP]]
    rotation = np.linalg.qr(rng.standard_normal((kept.shape[1],) * 2))[0]  # an equal share for each code
    return np.asarray(kept @ rotation, np.float32)


def _homes(vectors: Floats, quantizer: Any) -> tuple[Rows, Rows]:
    """Each row's nearest list, and a second for the queries that miss it (SOAR, Sun et al. 2023).

    Those point along what the row adds to its first centroid, so the second should lie across that.
    """
    scores, near = quantizer.search(vectors, _NEAR_LISTS)
    gaps = vectors[:, None] - quantizer.reconstruct_n()[near]
    along = (gaps @ gaps[:, 0, :, None])[..., 0]
    costs = _ACROSS * along[:, 1:] ** 2 / np.maximum(along[:, :1], 1e-12) - 2 * scores[:, 1:]
    return near[:, 0].copy(), near[np.arange(len(near)), 1 + costs.argmin(1)]


def _fast_scan(lists: Any) -> Any:
    """The centroids get codes too, since their floats would be more to read than all the lists scanned."""
    centroids, packed = lists.quantizer.reconstruct_n(), faiss.IndexIVFPQFastScan(lists)
    quantizer = faiss.index_factory(lists.d, f"PQ{lists.d}x4fs,RFlat", faiss.METRIC_INNER_PRODUCT)
    quantizer.train(centroids)
    quantizer.add(centroids)
    packed.quantizer, packed.referenced_objects = quantizer, [quantizer]  # which also frees `lists`
    return packed


def _trained_lists(sample: Floats, lists: int, on_gpu: bool) -> Any:
    width = sample.shape[1]
    clusters = faiss.Kmeans(
        width, lists, niter=_ITERATIONS, spherical=True, min_points_per_centroid=1, gpu=on_gpu
    )
    clusters.train(sample)
    index = faiss.index_factory(width, f"IVF{lists},PQ{width // 2}x4np", faiss.METRIC_INNER_PRODUCT)
    # Codes hold what a row adds to its centroid. That is least with centroids at the rows' mean reach.
    index.quantizer.add(clusters.centroids * clusters.assign(sample[:_CODE_SAMPLE])[0].mean())
    index.train(sample[:_CODE_SAMPLE])
    return index

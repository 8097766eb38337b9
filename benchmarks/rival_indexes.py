"""The indexes that an expert would try, each over the vectors that ours holds. Builds are kept."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import faiss
import numpy as np

from corpora.cores import core_count
from indexes.codes import Floats, Rows

K = 10
EFFORTS = sorted({round(2 ** (step / 6)) for step in range(18, 73)})  # lists to scan, or a graph's beam
DEPTHS = (25, 50, 100, 150, 250, 400)  # rows that are scored again

Search = Callable[[Floats], Rows]
Ladders = dict[str, Callable[[int], Search]]  # for each way to set an index up, its search at an effort


def _kept(path: Path, kind: str, vectors: Floats) -> faiss.Index:
    if not path.exists():
        index = faiss.index_factory(vectors.shape[1], kind, faiss.METRIC_INNER_PRODUCT)
        if lists := faiss.try_extract_index_ivf(index):
            lists.cp.niter = 10
        index.train(vectors[::6])
        index.add(vectors)
        faiss.write_index(index, str(path))
    return faiss.read_index(str(path))


def _faiss_search(index: faiss.Index, settings: faiss.SearchParameters) -> Search:
    return lambda query: index.search(query[None], K, params=settings)[1][0]


def fast_scan(vectors: Floats, folder: Path) -> Ladders:
    def search(index: faiss.Index, depth: int, probes: int) -> Search:
        lists = faiss.SearchParametersIVF(nprobe=probes)
        return _faiss_search(
            index, faiss.IndexRefineSearchParameters(k_factor=depth / K, base_index_params=lists)
        )

    kinds = [
        f"IVF{lists},PQ{vectors.shape[1] // 2}x4{codes},RFlat"
        for lists, codes in ((2048, "fs"), (4096, "fsr"))
    ]
    built = {kind: _kept(folder / kind, kind, vectors) for kind in kinds}
    return {
        f"{kind}, {depth} re-scored": partial(search, built[kind], depth)
        for kind in kinds
        for depth in DEPTHS
    }


def hnsw(vectors: Floats, folder: Path) -> Ladders:
    index = _kept(folder / "hnsw", "HNSW32", vectors)
    return {"M=32": lambda beam: _faiss_search(index, faiss.SearchParametersHNSW(efSearch=beam))}


def scann(vectors: Floats, folder: Path) -> Ladders:
    from scann import scann_ops_pybind as scann

    def search(index: object, depth: int, leaves: int) -> Search:
        return lambda query: index.search(query, K, depth, leaves)[0]

    ladders: Ladders = {}
    for name, spill in (("plain", None), ("SOAR", 1.5)):
        if not (path := folder.absolute() / f"scann-{name}").exists():
            builder = scann.builder(vectors, K, "dot_product").tree(
                2000, 100, training_sample_size=200_000, quantize_centroids=True, soar_lambda=spill
            )
            built = builder.score_ah(2, anisotropic_quantization_threshold=0.2).reorder(100).build()
            path.mkdir()
            built.serialize(str(path))
        index = scann.load_searcher(str(path))
        ladders |= {f"{name}, {depth} re-scored": partial(search, index, depth) for depth in DEPTHS}
    return ladders


def usearch(vectors: Floats, folder: Path) -> Ladders:
    from usearch.index import Index

    if not (path := folder / "usearch").exists():
        built = Index(ndim=vectors.shape[1], metric="ip", dtype="f16", connectivity=32, expansion_add=64)
        built.add(np.arange(len(vectors)), vectors, threads=core_count())
        built.save(path)
    index = Index.restore(path)

    def search(beam: int, query: Floats) -> Rows:
        index.expansion_search = beam
        return index.search(query, K, threads=1).keys

    return {"M=32, float16": lambda beam: partial(search, beam)}


RIVALS = {"FAISS IVF fast scan": fast_scan, "FAISS HNSW": hnsw, "ScaNN": scann, "USearch": usearch}

"""The peer's two FAISS indexes of the million replies: flat, and an inverted file tuned to recall@10 0.95."""

import time
from pathlib import Path

import faiss
import numpy as np
import polars as pl
import torch
import typer

from benchmarks import peer
from benchmarks.common import REPLIES, TRAIN, Data, report
from corpora.examples import read_examples
from corpora.progress import progress
from corpora.sources import read_turns
from indexes.codes import Floats, Rows

_PART = 50_000
_RECALL = 0.95
_KINDS = ("IVF4096,Flat", "IVF4096,SQ8", "IVF4096,PQ192x4fs,RFlat")
_PROBES = (8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024)


def encode(texts: list[str], folder: Path) -> Floats:
    """In parts that are kept, so that a stopped run resumes."""
    model, parts = peer.encoder(torch.bfloat16), []
    for start in progress("Encoding", range(0, len(texts), _PART), unit="parts"):
        parts.append(folder / f"vectors-{start}.npy")
        if not parts[-1].exists():
            vectors = model.encode(texts[start : start + _PART], batch_size=128, normalize_embeddings=True)
            np.save(parts[-1], vectors.astype(np.float16))
    return np.concatenate([np.load(part) for part in parts], dtype=np.float32)


def tuned(kind: str, vectors: Floats, queries: Floats, truth: Rows) -> tuple[float, faiss.Index]:
    """With the fewest probes that reach the recall, and the milliseconds of a search on one core."""
    index = faiss.index_factory(vectors.shape[1], kind, faiss.METRIC_INNER_PRODUCT)
    lists = faiss.extract_index_ivf(index)
    lists.cp.niter = 10
    index.train(vectors[::6])
    index.add(vectors)
    if isinstance(index, faiss.IndexRefine):
        index.k_factor = 10
    for probes in _PROBES:
        lists.nprobe = probes
        recall = faiss.eval_intersection(index.search(queries, 10)[1], truth) / truth.size
        if recall >= _RECALL:
            break
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    started = time.perf_counter()
    for query in queries:
        index.search(query[None], 10)
    milliseconds = 1000 * (time.perf_counter() - started) / len(queries)
    faiss.omp_set_num_threads(threads)
    report(kind, probes=probes, recall_at_10=recall, milliseconds=milliseconds)
    return milliseconds if recall >= _RECALL else np.inf, index


def main(data: Data, output: Path = Path("runs/peer")) -> None:
    output.mkdir(parents=True, exist_ok=True)
    texts = pl.concat(read_turns([data / REPLIES])).select("text")
    texts.write_parquet(output / "texts.parquet")
    vectors = encode(texts["text"].to_list(), output)
    flat = faiss.IndexFlatIP(vectors.shape[1])
    flat.add(vectors)
    faiss.write_index(flat, str(output / "flat.faiss"))

    examples = read_examples([data / TRAIN], purpose="train")[::250]
    queries = peer.encoder().encode(list(map(peer.one_text, examples)), normalize_embeddings=True)
    truth = flat.search(queries, 10)[1]
    _, fastest = min((tuned(kind, vectors, queries, truth) for kind in _KINDS), key=lambda pair: pair[0])
    faiss.write_index(fastest, str(output / "ivf.faiss"))


if __name__ == "__main__":
    typer.run(main)

"""Text to finished index, against sentence-transformers' `encode` and a flat FAISS index."""

import json
import random
import time
from pathlib import Path

import faiss
import polars as pl
import torch
import typer

from benchmarks import peer
from benchmarks.common import REPLIES, Data, report, run_retriever
from corpora.sources import read_turns

_BATCH_SIZES = (32, 64, 128, 256)


def peer_seconds(texts: list[str], dtype: torch.dtype, batch_size: int) -> float:
    model = peer.encoder(dtype)
    model.encode(texts[:256], batch_size=batch_size)
    started = time.perf_counter()
    vectors = model.encode(texts, batch_size=batch_size, normalize_embeddings=True)
    faiss.IndexFlatIP(vectors.shape[1]).add(vectors)
    return time.perf_counter() - started


def main(data: Data, output: Path = Path("runs/million"), sample: int = 10_000) -> None:
    """The peer is timed on a random sample, at its best batch size, and scaled to the whole."""
    run = run_retriever("index", data / REPLIES, "-o", output, "--json")
    record = json.loads(run.output)
    size = sum(path.stat().st_size for path in output.rglob("*") if path.is_file())
    report("retriever", seconds=run.seconds, peak_mb=run.peak_mb, disk_mb=round(size / 1e6), **record)

    texts = random.Random(0).sample(pl.concat(read_turns([data / REPLIES]))["text"].to_list(), sample)
    for dtype in peer.DTYPES:
        batch_size = min(_BATCH_SIZES, key=lambda size: peer_seconds(texts[: sample // 4], dtype, size))
        seconds = peer_seconds(texts, dtype, batch_size) * record["replies"] / sample
        report(
            f"sentence-transformers, {dtype}",
            batch_size=batch_size,
            seconds=seconds,
            ratio=seconds / run.seconds,
        )


if __name__ == "__main__":
    typer.run(main)

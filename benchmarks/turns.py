"""One turn, text in to top 10 out, against sentence-transformers and a flat FAISS index."""

import json
import random
import statistics
import time
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from tempfile import NamedTemporaryFile

import faiss
import numpy as np
import torch
import typer

from benchmarks import peer
from benchmarks.common import Data, report, run_python, run_retriever, valid_examples
from corpora.example import Example
from retriever import Engine

_ANSWERING = """
import json, sys
from retriever import Engine
engine = Engine.load(sys.argv[1])
for line in open(sys.argv[2]):
    history, persona = json.loads(line)
    engine.reply(history, persona=persona, k=10)
"""


def milliseconds(answer: Callable[[Example], object], examples: Sequence[Example]) -> dict[str, float]:
    times = []
    for example in examples:
        started = time.perf_counter()
        answer(example)
        times.append(1000 * (time.perf_counter() - started))
    return {"median": np.median(times), "mean": np.mean(times), "p99": np.percentile(times, 99)}


def peer_turn(index: faiss.Index, dtype: torch.dtype) -> Callable[[Example], object]:
    model = peer.encoder(dtype)
    return lambda example: index.search(model.encode([peer.one_text(example)], normalize_embeddings=True), 10)


def flat_index(engine: Engine) -> faiss.Index:
    """As many rows as ours. A flat scan's time does not depend on the values, so a sample is repeated."""
    vectors = peer.encoder().encode([engine.bank.text(row) for row in range(2000)], normalize_embeddings=True)
    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(np.resize(vectors, (len(engine), vectors.shape[1])))
    return index


def main(data: Data, index: Path = Path("runs/million"), peer_turns: int = 300) -> None:
    valid = valid_examples(data)
    starts = [run_retriever("query", index, "Do you have any pets?").seconds for _ in range(9)]
    report("process start to first reply", seconds=statistics.median(starts))
    report("--help", seconds=statistics.median(run_retriever("--help").seconds for _ in range(9)))
    with NamedTemporaryFile("w") as file:
        file.writelines(json.dumps([example.history, example.persona]) + "\n" for example in valid)
        file.flush()
        report("memory while answering", peak_mb=run_python("-c", _ANSWERING, index, file.name).peak_mb)

    # One turn from each dialogue, by an engine that has seen none of its texts.
    rng = random.Random(0)
    cold = [rng.choice(list(turns)) for _, turns in groupby(valid, lambda example: example.dialogue)]
    engine = Engine.load(index)

    def answer(example: Example) -> object:
        return engine.reply(example.history, persona=example.persona, k=10)

    def answer_cold(example: Example) -> object:
        engine.model.encoder.forget()
        return answer(example)

    ours = {"in order": milliseconds(answer, valid), "cold": milliseconds(answer_cold, cold)}
    for name, times in ours.items():
        report(f"retriever, {name}", **times)
    flat = flat_index(engine)
    for dtype in (torch.float32, torch.bfloat16):
        theirs = milliseconds(peer_turn(flat, dtype), valid[:peer_turns])
        ratios = {f"ratio {name}": theirs["median"] / times["median"] for name, times in ours.items()}
        report(f"sentence-transformers, {dtype}", **theirs, **ratios)


if __name__ == "__main__":
    typer.run(main)

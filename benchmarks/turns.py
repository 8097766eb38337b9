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


_ROUNDS = 20

Answer = Callable[[Example], object]


def milliseconds(runs: dict[str, tuple[Answer, Sequence[Example]]]) -> dict[str, dict[str, float]]:
    """The runs take turns, so that a busy spell on the machine slows them alike."""
    times: dict[str, list[float]] = {name: [] for name in runs}
    for part in range(_ROUNDS):
        for name, (answer, examples) in runs.items():
            for example in examples[part * len(examples) // _ROUNDS : (part + 1) * len(examples) // _ROUNDS]:
                started = time.perf_counter()
                answer(example)
                times[name].append(1000 * (time.perf_counter() - started))
    return {
        name: {"median": np.median(spent), "mean": np.mean(spent), "p99": np.percentile(spent, 99)}
        for name, spent in times.items()
    }


def peer_turn(index: faiss.Index, dtype: torch.dtype) -> Answer:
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
    engine, cold_engine = Engine.load(index), Engine.load(index)

    def answer(example: Example) -> object:
        return engine.reply(example.history, persona=example.persona, k=10)

    def answer_cold(example: Example) -> object:
        cold_engine.model.encoder.forget()
        return cold_engine.reply(example.history, persona=example.persona, k=10)

    flat = flat_index(engine)
    ours = {"retriever, in order": (answer, valid), "retriever, cold": (answer_cold, cold)}
    peers = {
        f"sentence-transformers, {dtype}": (peer_turn(flat, dtype), valid[:: len(valid) // peer_turns])
        for dtype in (torch.float32, torch.bfloat16)
    }
    times = milliseconds(ours | peers)
    for name, figures in times.items():
        ratios = {other: round(times[other]["median"] / figures["median"], 1) for other in peers}
        report(name, **figures, **({"times_faster_than": ratios} if name in ours else {}))


if __name__ == "__main__":
    typer.run(main)

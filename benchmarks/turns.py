"""One turn, text in to top 10 out, against sentence-transformers and a flat FAISS index."""

import json
import random
import statistics
from itertools import groupby
from pathlib import Path
from tempfile import NamedTemporaryFile

import faiss
import numpy as np
import torch
import typer

from benchmarks import peer
from benchmarks.common import Data, report, run_python, run_retriever, valid_examples
from benchmarks.timing import Answer, milliseconds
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


_FEW = 1200  # turns, for the settings other than the default


def answering(engine: Engine, **options: bool) -> Answer:
    return lambda example: engine.reply(example.history, persona=example.persona, k=10, **options)


def peer_turn(index: faiss.Index, dtype: torch.dtype) -> Answer:
    model = peer.encoder(dtype)
    return lambda example: index.search(model.encode([peer.one_text(example)], normalize_embeddings=True), 10)


def flat_index(engine: Engine) -> faiss.Index:
    """As many rows as ours. A flat scan's time does not depend on the values, so a sample is repeated."""
    vectors = peer.encoder().encode([engine.bank.text(row) for row in range(2000)], normalize_embeddings=True)
    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(np.resize(vectors, (len(engine), vectors.shape[1])))
    return index


def main(
    data: Data, index: Path = Path("runs/million"), peer_turns: int = 300, other: Path | None = None
) -> None:
    """OTHER is an index of the same replies with another model than the shipped one."""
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

    def answer_cold(example: Example) -> object:
        cold_engine.model.encoder.forget()
        return cold_engine.reply(example.history, persona=example.persona, k=10)

    flat = flat_index(engine)
    ours = {"retriever, in order": (answering(engine), valid), "retriever, cold": (answer_cold, cold)}
    few, precise = valid[:_FEW], Engine.load(index, precise=True)
    ours["no guard"] = (answering(Engine.load(index), guard=False), few)
    ours["precise"] = (answering(precise), few[: _FEW // 4])
    if other:
        ours["another model"] = (answering(Engine.load(other)), few)
    peers = {
        f"sentence-transformers, {dtype}": (peer_turn(flat, dtype), valid[:: len(valid) // peer_turns])
        for dtype in peer.DTYPES
    }
    times = milliseconds(ours | peers)
    for name, figures in times.items():
        ratios = {other: round(times[other]["median"] / figures["median"], 1) for other in peers}
        report(name, **figures, **({"times_faster_than": ratios} if name in ours else {}))


if __name__ == "__main__":
    typer.run(main)

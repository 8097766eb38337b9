"""How soon `retriever train` reaches what sentence-transformers' trainer has after 20 minutes."""

from tempfile import TemporaryDirectory

import typer

from benchmarks import peer
from benchmarks.common import TRAIN, Data, report, run_retriever, valid_examples
from corpora.examples import read_examples
from retriever import Model
from retriever.evaluation.candidates import drawn_candidates, own_candidates
from retriever.evaluation.report import evaluate
from retriever.training.holdout import hold_out
from retriever.training.machine import keep_freed_memory

_USUAL = {"rate": 2e-4, "batch_size": 32, "turns": 2}
PEER_CHOICES = [_USUAL, _USUAL | {"rate": 1e-4}, _USUAL | {"batch_size": 64}, _USUAL | {"turns": 3}]
PEER = _USUAL | {"rate": 1e-4, "turns": 3}  # the changes that helped in `tune-peer`
EPOCHS = (0.3, 0.45, 0.65, 1)

app = typer.Typer()


@app.command()
def race(data: Data, minutes: float = 20) -> None:
    """Our time is the whole command, export included. The peer's is its steps alone."""
    keep_freed_memory()
    valid = valid_examples(data)
    model, seen = peer.train(read_examples([data / TRAIN], purpose="train"), 60 * minutes, **PEER)
    goal = peer.hits_at_1(model, valid, own_candidates(valid), PEER["turns"])
    report("sentence-transformers", seconds=60 * minutes, hits_at_1=goal, examples_seen=seen, **PEER)
    for epochs in EPOCHS:
        with TemporaryDirectory() as folder:
            run = run_retriever("train", data / TRAIN, "-o", folder, "--epochs", epochs, "--device", "cpu")
            hits = evaluate(valid, Model.load(folder), bm25=False).figures["hits@1"]
        report(
            "retriever", epochs=epochs, seconds=run.seconds, hits_at_1=hits, share=run.seconds / 60 / minutes
        )
        if hits >= goal:
            return


@app.command()
def tune_peer(data: Data, minutes: float = 3) -> None:
    """Short runs of the peer, scored on personas held out of the training data."""
    keep_freed_memory()
    train, held_out = hold_out(read_examples([data / TRAIN], purpose="train"), seed=0)
    sets = drawn_candidates(held_out, 20, seed=0)
    for choice in PEER_CHOICES:
        model, seen = peer.train(train, 60 * minutes, **choice)
        hits = peer.hits_at_1(model, held_out, sets, choice["turns"])
        report("sentence-transformers", hits_at_1=hits, examples_seen=seen, **choice)


if __name__ == "__main__":
    app()

"""Trains one head for each ablation, or for each share of the training data, and measures it.

python -m benchmarks.heads ablations|cold-start
"""

import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
import typer

from benchmarks.common import Data, report
from corpora.cores import CORES_ARE_BUSY, core_count
from corpora.drafts import write_artifact
from retriever import Model, Recommender
from retriever.evaluation.items import CUTOFFS, evaluate_items, held_out_dialogues
from retriever.rec_training.course import build_course
from retriever.rec_training.train import gather, training_dialogues, write_head
from retriever.recommendation.build import from_catalog
from retriever.recommendation.config import PARTS, HeadConfig

app = typer.Typer(help=__doc__)

_PAPERS = ("reviews", "contrast", "sentiment", "fusion", "prompts")
_shared = {}  # what forked workers inherit


def _without(*parts: str) -> HeadConfig:
    return HeadConfig(tuple(part for part in PARTS if part not in parts), members=1)


@app.command()
def ablations(data: Data, only: list[str] | None = None) -> None:
    """On valid. The second seed shows how much of a difference is chance."""
    runs = {"all parts": _without(), "all parts, second seed": replace(_without(), seed=1)}
    runs |= {f"without {part}": _without(part) for part in PARTS}
    runs |= {
        "without contrast and fusion": _without("contrast", "fusion"),
        "without the five": _without(*_PAPERS),
    }
    _run_all(
        data, "valid", [(name, config, 1.0) for name, config in runs.items() if not only or name in only]
    )


@app.command()
def cold_start(data: Data) -> None:
    """On test, with the default parts and a random share of the training dialogues."""
    shares = (1.0, 0.8, 0.6, 0.4, 0.2)
    _run_all(data, "test", [(f"{share:.0%}", HeadConfig(members=1), share) for share in shares])


def _run_all(data: Path, split: str, runs: list[tuple[str, HeadConfig, float]]) -> None:
    torch.set_num_threads(1)
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    with from_catalog(data / "redial", Model.load()) as base:
        material = gather(training_dialogues([data / "redial/train_data.jsonl"]), [], base)
        held_out = held_out_dialogues(data / f"redial/{split}_data.jsonl", None, None)
        _shared.update(base=base, material=material, held_out=held_out)
        with ProcessPoolExecutor(core_count(), get_context("fork")) as pool:
            list(pool.map(_run, *zip(*runs, strict=True)))


def _run(name: str, config: HeadConfig, share: float) -> None:
    CORES_ARE_BUSY.set(True)
    base, material = _shared["base"], _shared["material"]
    order = np.random.default_rng(0).permutation(len(material.ages))
    course = build_course(material.take(sorted(order[: round(share * len(order))])), base, config.half_life)
    with TemporaryDirectory() as folder:
        with write_artifact(folder, "recommender") as draft:
            write_head(draft, base, config, *course, {})  # the links are given
        figures = evaluate_items(_shared["held_out"], Recommender.load(folder))
    report(
        name, **{f"{group}@{k}": figures[group][f"recall@{k}"] for group in ("all", "new") for k in CUTOFFS}
    )


if __name__ == "__main__":
    app()

"""Corpora, models and scores made by the `retriever` command, and kept for experiments to share."""

import json
import os
import subprocess
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from filelock import FileLock

from benchmarks.common import dumps, retriever_command
from corpora.artifacts import MANIFEST, open_artifact

# Runs side by side on a core each get through a third more than one run on all cores.
_ONE_CORE = dict.fromkeys(("OMP_NUM_THREADS", "RAYON_NUM_THREADS", "POLARS_MAX_THREADS"), "1")


@dataclass(frozen=True)
class Lab:
    data: Path
    folder: Path
    jobs: int | None = None

    def each(self, function: Callable[..., Any], cases: Iterable[tuple[Any, ...]]) -> list[Any]:
        with ThreadPoolExecutor(self.jobs or os.cpu_count()) as pool:
            return list(pool.map(lambda case: function(*case), cases))

    def made(self, name: str, *command: object) -> Path:
        """The output of a command, which runs only if that is missing."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / f"{name}.lock"):
            if not (self.folder / name / MANIFEST).exists():
                _run(*command, "-o", self.folder / name)
        return self.folder / name

    def corpus(self, strategy: str, most: int) -> Path:
        threads = self.made("threads", "ingest", *dumps(self.data))
        return self.made(
            f"{strategy}-{most}", "mine", threads, "--strategy", strategy, "--max-sentences", most
        )

    def ranks(self, model: Path, data: Path, *options: object) -> pl.DataFrame:
        """A row for each example: its `dialogue`, its `rank` and the size of its `persona`."""
        path = self.folder / f"{model.name} on {data.name} {' '.join(map(str, options))}.jsonl"
        with FileLock(f"{path}.lock"):
            if not path.exists():
                _run("eval", data, "--model", model, "--no-bm25", "--per-example", path, *options)
        with path.open() as file:
            rows = [(row["dialogue"], row["rank"], len(row["persona"])) for row in map(json.loads, file)]
        return pl.DataFrame(rows, ["dialogue", "rank", "persona"], orient="row")


def _run(*arguments: object) -> None:
    subprocess.run(
        retriever_command(*arguments), check=True, stdout=subprocess.DEVNULL, env=os.environ | _ONE_CORE
    )


def hits(ranks: pl.DataFrame, *cutoffs: int) -> dict[str, float]:
    return {f"hits@{k}": round(100 * (ranks["rank"] <= k).mean(), 1) for k in cutoffs}


def gain(with_persona: pl.DataFrame, without: pl.DataFrame, fewest_sentences: int = 1) -> dict[str, Any]:
    """In points of hits@1, on the responders who have a persona; with a 95% margin, clustered by thread."""
    change = (with_persona["rank"] == 1).cast(int) - (without["rank"] == 1).cast(int)
    rows = with_persona.with_columns(change=change).filter(pl.col("persona") >= fewest_sentences)
    mean = rows["change"].mean()
    spread = rows.group_by("dialogue").agg((pl.col("change") - mean).sum())["change"].to_numpy()
    return {
        "examples": len(rows),
        "mean_sentences": round(rows["persona"].mean(), 1),
        "points": round(100 * mean, 1),
        "margin": round(196 * np.linalg.norm(spread) / len(rows), 1),
    }


def minutes(model: Path) -> float:
    return round(open_artifact(model).info["training"]["seconds"] / 60, 1)

"""The data sets, and timing of whole commands."""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from typer import Argument

from corpora.example import Example
from corpora.examples import read_examples

Data = Annotated[
    Path, Argument(envvar="RETRIEVER_DATA", help="The folder with convai2/, reddit/ and responses/.")
]

TRAIN = "convai2/train_both_original_no_cands.txt"
REPLIES = "responses/responses_1m.txt.zst"

# A child's peak memory starts at its parent's, so a fresh, small process is put between them.
_MEASURED = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Finished(NamedTuple):
    seconds: float
    peak_mb: int
    output: str


def run_python(*arguments: object, typed: str = "") -> Finished:
    command = [sys.executable, "-c", _MEASURED, sys.executable, *map(str, arguments)]
    started = time.perf_counter()
    output = subprocess.run(command, input=typed, check=True, stdout=subprocess.PIPE, text=True).stdout
    seconds = time.perf_counter() - started
    output, _, peak = output.rstrip().rpartition("\n")
    return Finished(seconds, round(int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6), output)


def run_retriever(*arguments: object, typed: str = "") -> Finished:
    return run_python("-m", "retriever", *arguments, typed=typed)


def retriever_command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "retriever", *map(str, arguments)]


def dumps(data: Path) -> list[Path]:
    return sorted((data / "reddit").glob("R[CS]_*"))


def valid_examples(data: Path, personas: str = "original") -> list[Example]:
    return read_examples([data / f"convai2/valid_self_{personas}.txt"], purpose="eval")


def report(name: str, **figures: Any) -> None:
    rounded = {key: round(value, 4) if isinstance(value, float) else value for key, value in figures.items()}
    print(json.dumps({"measure": name, **rounded}), flush=True)

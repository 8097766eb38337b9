"""Checks everything that runs on a GPU, and times it against this machine's CPU."""

import json
import subprocess
import sys
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import faiss
import typer
from xopen import xopen

from benchmarks.common import REPLIES, TRAIN, Data, report, run_retriever, valid_examples
from benchmarks.timing import milliseconds
from retriever import Engine


def main(
    data: Data, device: str = "cuda", replies: int = 200_000, epochs: float = 0.1, examples: int = 2000
) -> None:
    """`--device cpu` tries this script where there is no GPU."""
    if device == "cuda":
        import torch

        report("machine", card=torch.cuda.get_device_name(), faiss_gpus=faiss.get_num_gpus())
        subprocess.run([sys.executable, "-m", "pytest", "-m", "gpu"], check=True)
    devices, valid = list(dict.fromkeys([device, "cpu"])), data / "convai2/valid_self_original.txt"
    with TemporaryDirectory() as name, xopen(data / REPLIES) as lines:
        folder = Path(name)
        (folder / "bank.txt").write_text("".join(islice(lines, replies)), encoding="utf-8")
        for own in devices:
            commands = {
                "train": (data / TRAIN, "-o", folder / f"model-{own}", "--epochs", epochs),
                "index": (folder / "bank.txt", "-o", folder / own),
                "eval": (valid, "--limit", examples, "--no-bm25"),
                "query": (folder / own, "Do you have any pets?", "-k", 1),
            }
            for command, arguments in commands.items():
                run = run_retriever(command, *arguments, "--device", own, "--json")
                report(f"{command}, {own}", seconds=run.seconds, result=json.loads(run.output))
        engines = {own: Engine.load(folder / own, device=own) for own in devices}
        turns = {own: lambda e, on=on: on.reply(e.history, persona=e.persona) for own, on in engines.items()}
        asked = valid_examples(data)[:examples]
        report("turn", **milliseconds({own: (turn, asked) for own, turn in turns.items()}))


if __name__ == "__main__":
    typer.run(main)

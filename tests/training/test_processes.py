import json
import os
import subprocess
import sys

import torch
from safetensors.torch import load_file

from corpora.artifacts import open_artifact
from retriever.models.files import FLOAT_WEIGHTS

# In float32, since rounding would hide a small fault. Each process runs this file.
PROGRAM = """
from retriever.cli import main
from retriever.training import fit

fit.choose_precision = lambda device: "32-true"
main()
"""


def test_two_processes_learn_what_one_does_from_the_same_batches(toy, bert, tmp_path, write):
    def weights(name, *options):
        command = [
            write("run.py", PROGRAM),
            "train",
            toy / "train.jsonl",
            "--init",
            bert,
            "-o",
            tmp_path / name,
        ]
        options = ["--epochs", 0.5, "--batch-size", 35, "--device", "cpu", "--json", *options]
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        done = subprocess.run(
            [sys.executable, *map(str, command + options)], capture_output=True, env=environment
        )
        assert not done.returncode, done.stderr.decode()
        assert json.loads(done.stdout)["training"]["steps"] > 5
        tensors = load_file(open_artifact(tmp_path / name).path(FLOAT_WEIGHTS))
        return torch.cat([tensors[name].flatten() for name in sorted(tensors)])

    start, one, two = weights("start", "--learning-rate", 0), weights("one"), weights("two", "--processes", 2)
    assert (two - one).norm() < 0.02 * (one - start).norm()

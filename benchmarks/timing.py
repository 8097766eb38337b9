"""Times calls side by side."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from corpora.example import Example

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

"""From the gold reply's ranks to hits@k and MRR, with 95% intervals."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

CUTOFFS = (1, 3, 5, 10)
_Z = NormalDist().inv_cdf(0.975)


def summarise(ranks: Sequence[int | None], dialogues: Sequence[int]) -> dict[str, Any]:
    """A rank of None is a reply that was never reached."""
    places = np.array([rank or np.inf for rank in ranks])
    values = {f"hits@{k}": (places <= k).astype(float) for k in CUTOFFS} | {"mrr": 1 / places}
    clusters = np.unique(dialogues, return_inverse=True)[1]
    means = {name: float(value.mean()) for name, value in values.items()}
    return means | {"intervals": {name: interval(value, clusters) for name, value in values.items()}}


def interval(values: NDArray[Any], clusters: NDArray[Any]) -> list[float]:
    """Wilson's interval for a mean in [0, 1], at the sample size that the clusters leave in effect.

    Turns of one dialogue succeed and fail together, so they tell less than as many separate ones would.
    """
    mean, count, groups = float(values.mean()), float(len(values)), clusters.max() + 1
    if groups > 1 and values.var() > 0:
        variance = (np.bincount(clusters, values - mean) ** 2).sum() / count**2 * groups / (groups - 1)
        count = mean * (1 - mean) / max(variance, values.var() / count)
    centre = (mean + _Z**2 / (2 * count)) / (1 + _Z**2 / count)
    half = _Z * np.sqrt(mean * (1 - mean) / count + _Z**2 / (4 * count**2)) / (1 + _Z**2 / count)
    return [round(max(0.0, float(centre - half)), 4), round(min(1.0, float(centre + half)), 4)]

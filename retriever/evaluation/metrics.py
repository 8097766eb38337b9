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
    return _means(
        {f"hits@{k}": (places <= k).astype(float) for k in CUTOFFS} | {"mrr": 1 / places}, dialogues
    )


def recall_at(
    cutoffs: Sequence[int], ranks: Sequence[int | None], dialogues: Sequence[int], name: str = "recall"
) -> dict[str, Any]:
    places = np.array([rank or np.inf for rank in ranks])
    if not len(places):
        return {f"{name}@{k}": None for k in cutoffs}
    return _means({f"{name}@{k}": (places <= k).astype(float) for k in cutoffs}, dialogues)


def mean_interval(values: NDArray[Any], dialogues: Sequence[int]) -> list[float]:
    """For a mean of any values, such as paired differences."""
    half = _Z * _variance(values, np.unique(dialogues, return_inverse=True)[1]) ** 0.5
    return [round(float(values.mean() + side * half), 4) for side in (-1, 1)]


def _variance(values: NDArray[Any], clusters: NDArray[Any]) -> float:
    """Of their mean."""
    groups = clusters.max() + 1
    return float(
        (np.bincount(clusters, values - values.mean()) ** 2).sum()
        / len(values) ** 2
        * groups
        / max(1, groups - 1)
    )


def _means(values: dict[str, NDArray[Any]], dialogues: Sequence[int]) -> dict[str, Any]:
    clusters = np.unique(dialogues, return_inverse=True)[1]
    means = {name: float(value.mean()) for name, value in values.items()}
    return means | {"intervals": {name: interval(value, clusters) for name, value in values.items()}}


def interval(values: NDArray[Any], clusters: NDArray[Any]) -> list[float]:
    """Wilson's interval for a mean in [0, 1], at the sample size that the clusters leave in effect.

    Turns of one dialogue succeed and fail together, so they tell less than as many separate ones would.
    """
    mean, count, groups = float(values.mean()), float(len(values)), clusters.max() + 1
    if groups > 1 and values.var() > 0:
        count = mean * (1 - mean) / max(_variance(values, clusters), values.var() / count)
    centre = (mean + _Z**2 / (2 * count)) / (1 + _Z**2 / count)
    half = _Z * np.sqrt(mean * (1 - mean) / count + _Z**2 / (4 * count**2)) / (1 + _Z**2 / count)
    return [round(max(0.0, float(centre - half)), 4), round(min(1.0, float(centre + half)), 4)]

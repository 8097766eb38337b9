"""The guard's shipped networks. Both read the shipped model's tokens, and the judge its vectors too."""

import json
from functools import cache

from retriever.models.files import SHIPPED

SCREEN, JUDGE = SHIPPED / "screen", SHIPPED / "judge"
GRAPH = "graph.onnx"
CONFIDENCE = SHIPPED / "confidence.json"


@cache
def calibration() -> dict[str, float]:
    """A weight for each sign and the `bias`; and the share of replies about `items` that make sense."""
    weights: dict[str, float] = json.loads(CONFIDENCE.read_bytes())
    return weights

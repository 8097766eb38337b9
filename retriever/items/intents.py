"""What a message wants, in any domain: a linear classifier on the encoder's output, fitted to examples."""

import csv
from functools import cache
from pathlib import Path

import numpy as np

from corpora.artifacts import Artifact
from corpora.drafts import Draft
from indexes.arrays import append_array, map_array
from indexes.codes import Floats
from retriever.models.encoding import Memory, TextEncoder
from retriever.models.files import SHOP, STARTER_REPLIES

INTENTS = ("request", "more", "question", "chat")
REQUEST, MORE, QUESTION, CHAT = range(len(INTENTS))

_FILE = "catalog/intents.f32"
_RIDGE = 0.3


def _read(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@cache
def _examples() -> list[tuple[str, int]]:
    small_talk = STARTER_REPLIES.read_text(encoding="utf-8").splitlines()[::4]
    labelled = [(row["text"], INTENTS.index(row["intent"])) for row in _read(SHOP / "intents.csv")]
    return labelled + [(text, CHAT) for text in small_talk]


def example_requests() -> list[str]:
    return [text for text, intent in _examples() if intent == REQUEST]


def _features(memory: Memory) -> Floats:
    return np.concatenate(
        [memory.vector, memory.state / np.linalg.norm(memory.state), np.ones(1, np.float32)]
    )


def write_intents(draft: Draft, encoder: TextEncoder) -> None:
    texts, intents = zip(*_examples(), strict=True)
    features = np.array(list(map(_features, encoder.memories(texts))), np.float64)
    gram = features.T @ features + _RIDGE * np.eye(features.shape[1])
    append_array(
        draft.path(_FILE), np.linalg.solve(gram, features.T @ np.eye(len(INTENTS))[list(intents)]), "<f4"
    )


class Intents:
    def __init__(self, artifact: Artifact) -> None:
        self._weights = map_array(artifact.path(_FILE), "<f4").reshape(-1, len(INTENTS))

    def of(self, message: Memory) -> Floats:
        """A share for each intent; they sum to about 1."""
        shares: Floats = _features(message) @ self._weights
        return shares

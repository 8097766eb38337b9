"""What a message wants, in any domain: a linear classifier on the encoder's output, fitted to examples."""

import csv
from functools import cache
from itertools import pairwise
from pathlib import Path
from zlib import crc32

import numpy as np

from corpora.artifacts import Artifact
from corpora.drafts import Draft
from indexes.arrays import append_array, map_array
from indexes.codes import Floats
from retriever.items.shelf import FOLDER
from retriever.models.encoding import Memory, TextEncoder
from retriever.models.files import SHOP, STARTER_REPLIES
from retriever.words import stems_in

INTENTS = ("request", "more", "question", "chat")
REQUEST, MORE, QUESTION, CHAT = range(len(INTENTS))

_FILE = f"{FOLDER}intents.f32"
_RIDGE, _GRAMS = 2, 4096


def _read(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@cache
def _examples() -> list[tuple[str, int]]:
    small_talk = STARTER_REPLIES.read_text(encoding="utf-8").splitlines()[::2]
    labelled = [(row["text"], INTENTS.index(row["intent"])) for row in _read(SHOP / "intents.csv")]
    return labelled + [(text, CHAT) for text in small_talk]


def example_requests() -> list[str]:
    return [text for text, intent in _examples() if intent == REQUEST]


def _features(text: str, memory: Memory) -> Floats:
    """The encoder's state, and hashed words and pairs of words."""
    stems = ["^", *stems_in(text), "?" if "?" in text else "$"]
    grams = np.zeros(_GRAMS, np.float32)
    grams[[crc32(gram.encode()) % _GRAMS for gram in (*stems[1:], *map(" ".join, pairwise(stems)))]] = 1
    parts = (memory.vector, memory.state, grams, np.ones(1, np.float32))
    return np.concatenate([part / np.linalg.norm(part) for part in parts])


def write_intents(draft: Draft, encoder: TextEncoder) -> None:
    """Ridge regression, in its dual form: there are fewer examples than features."""
    texts, intents = zip(*_examples(), strict=True)
    features = np.array(list(map(_features, texts, encoder.memories(texts))))
    duals = np.linalg.solve(
        features @ features.T + _RIDGE * np.eye(len(texts)), np.eye(len(INTENTS))[list(intents)]
    )
    append_array(draft.path(_FILE), features.T @ duals, "<f4")


class Intents:
    def __init__(self, artifact: Artifact, encoder: TextEncoder) -> None:
        self._weights, self._encoder = (
            map_array(artifact.path(_FILE), "<f4").reshape(-1, len(INTENTS)),
            encoder,
        )

    def of(self, message: str) -> Floats:
        """A share for each intent; they sum to about 1."""
        shares: Floats = _features(message, self._encoder.memories([message])[0]) @ self._weights
        return shares

"""How a conversation and its candidates become arrays. Training and serving share this."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from retriever.grounding.cues import CUES, Scene
from retriever.models.config import NetworkConfig

Text = TypeVar("Text")

# A slot's role. Turn n back from the end has role LAST_TURN + n, which also tells who spoke it.
PADDING, PERSONA, LAST_TURN = 0, 1, 2
_AGES = 12  # older turns share the last two roles
ROLES = LAST_TURN + _AGES
GROUND_TOKENS = 40  # that are read of a fact, a goal or the like


def memory_slots(
    config: NetworkConfig, persona: Sequence[Text], history: Sequence[Text]
) -> tuple[list[Text], list[int]]:
    """The texts that a network reads for one turn, and the role of each."""
    persona = persona if config.use_persona else ()
    turns = history[: -config.history - 1 : -1]
    ages = [LAST_TURN + min(age, _AGES - 2 + age % 2) for age in range(len(turns))]
    return [*persona, *turns], [PERSONA] * len(persona) + ages


def slot_cues(slots: int, scene: Scene | None) -> NDArray[np.float32]:
    """A scene's slots come last. The others have no cues."""
    cues = np.zeros((slots, len(CUES)), np.float32)
    if scene:
        cues[-len(scene.texts) :] = scene.cues
    return cues


def word_counts(tokens: NDArray[Any], lengths: NDArray[Any]) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """From candidates' token ids laid end to end: the distinct ids, and a (candidate, id) table of counts."""
    vocabulary, columns = np.unique(tokens, return_inverse=True)
    cells = np.repeat(np.arange(len(lengths)) * len(vocabulary), lengths) + columns
    counts = np.zeros(len(lengths) * len(vocabulary), np.float32)
    np.add.at(counts, cells, np.float32(1))
    return vocabulary.astype(np.int64), counts.reshape(len(lengths), -1)


def pad(rows: Sequence[Sequence[int]]) -> NDArray[np.int64]:
    """With zeros on the right."""
    mask = filled(rows)
    table = np.zeros(mask.shape, np.int64)
    table[mask] = np.fromiter(chain.from_iterable(rows), np.int64)
    return table


def filled(rows: Sequence[Sequence[int]]) -> NDArray[np.bool_]:
    """Which cells of `pad(rows)` are not padding."""
    lengths = np.fromiter(map(len, rows), np.int64)
    return np.arange(max(1, lengths.max())) < lengths[:, None]

"""Example prompts: things a user might say for which a reply is the right answer."""

import json
import re
from itertools import chain
from typing import NamedTuple

import numpy as np

from corpora.layouts.fields import unpacked
from indexes.codes import Floats
from retriever.engine.labels import cell_values

_COLUMN = re.compile(r"(?:example[ _-]?)?prompts?")
_BETWEEN = re.compile(r"[|\n]")


def prompts_in(metadata: str | None) -> list[str]:
    if not metadata or "prompt" not in metadata:
        return []
    cells = [unpacked(cell) for column, cell in json.loads(metadata).items() if _COLUMN.fullmatch(column)]
    texts = chain(*(cell_values(_BETWEEN.split(cell) if isinstance(cell, str) else cell) for cell in cells))
    return list(dict.fromkeys(filter(None, texts)))


class PromptBonus(NamedTuple):
    """What a reply gains when the last turn is like one of its prompts. `benchmarks.characters` tunes it."""

    weight: float = 50
    least_likeness: float = 0.3

    def of(self, likeness: Floats) -> Floats:
        bonuses: Floats = self.weight * np.maximum(likeness - self.least_likeness, 0)
        return bonuses

"""Good company: no echo of the partner, nothing said twice, and no fragment where a sentence will do."""

from collections.abc import Sequence

import numpy as np

from corpora.repeats import wording
from indexes.codes import Floats, Mask
from retriever.guard.manner import is_coarse, is_fragment, is_stock
from retriever.guard.truth import Standing, Truth

_ALIKE, _DUPLICATE = 0.88, 0.92  # cosines from which a reply says again what a turn, or a better reply, says
_REPEAT, _SECOND_BEST = 12.0, 5.0  # taken off a score
_PERSONAL, _RELATED = 0.55, 0.3  # cosines with a persona sentence, and with the message
_MOST_COMPARED, _MOST_DODGES = 200, 2


def penalties(truth: Truth, vectors: Floats, texts: Sequence[str], *, allow_repeats: bool) -> Floats:
    penalties = _SECOND_BEST * np.fromiter((is_fragment(own) or is_coarse(own) for own in texts), np.float32)
    if not allow_repeats:
        penalties += echoes(vectors, truth.heard)
    if truth.persona and truth.last and not truth.asked and is_stock(truth.last):
        penalties += _SECOND_BEST * _is_dragged_in(truth, vectors)
    return penalties


def echoes(vectors: Floats, heard: Floats) -> Floats:
    """The penalty of each reply for saying again what a turn said."""
    is_echo = (vectors @ heard.reshape(-1, vectors.shape[1]).T).max(1, initial=0) > _ALIKE
    return _REPEAT * np.asarray(is_echo, np.float32)


def _is_dragged_in(truth: Truth, vectors: Floats) -> Mask:
    """Lines about the persona, where the message calls for something else."""
    (message,) = truth.judge.model.encoder.memories([truth.last])
    is_personal = (vectors @ truth.facts.vectors[: len(truth.persona)].T).max(1) > _PERSONAL
    is_dragged_in: Mask = is_personal & (vectors @ message.vector < _RELATED)
    return is_dragged_in


class Variety:
    """The replies of one answer so far."""

    def __init__(self) -> None:
        self._vectors = np.empty((0, 0), np.float32)
        self._wordings: set[tuple[str, ...]] = set()
        self._dodges = 0

    def admits(self, text: str, vector: Floats, standing: int) -> bool:
        """Whether a reply says something new. If so, it joins the others."""
        words, dodges = wording(text), self._dodges + (standing == Standing.DODGES)
        if dodges > _MOST_DODGES:
            return False
        earlier = self._vectors.reshape(-1, len(vector))
        if words in self._wordings or (earlier @ vector).max(initial=0) > _DUPLICATE:
            return False
        self._wordings.add(words)
        self._dodges = dodges
        if len(earlier) < _MOST_COMPARED:
            self._vectors = np.concatenate([earlier, vector[None]])
        return True

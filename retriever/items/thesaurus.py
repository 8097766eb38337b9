"""A catalogue's commonest words with their vectors, so that "espionage" finds "spies"."""

import json
from collections import Counter
from collections.abc import Iterator

import numpy as np

from corpora.artifacts import Artifact
from corpora.drafts import Draft
from indexes.arrays import append_array, map_array
from indexes.codes import Floats, best
from retriever.models.encoding import TextEncoder
from retriever.words import FUNCTION_WORDS, stem

_WORDS, _VECTORS = "words.json", "words.f32"
_MOST_WORDS, _NEAREST = 6000, 4


def write_thesaurus(draft: Draft, folder: str, forms: Counter[str], encoder: TextEncoder) -> None:
    words: dict[str, str] = {}
    for form, _ in forms.most_common():
        if form.isalpha() and form not in FUNCTION_WORDS and len(words) < _MOST_WORDS:
            words.setdefault(stem(form), form)
    draft.path(f"{folder}/{_WORDS}").write_text(json.dumps(list(words)))
    # Lone words have much in common, so their mean comes first and is taken off.
    vectors = encoder.replies([*words.values(), *sorted(FUNCTION_WORDS)])[0]
    mean = vectors.mean(0, keepdims=True)
    append_array(
        draft.path(f"{folder}/{_VECTORS}"), np.concatenate([mean, _unit(vectors[: len(words)] - mean)]), "<f4"
    )


def _unit(vectors: Floats) -> Floats:
    units: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-6)
    return units


class Thesaurus:
    def __init__(self, artifact: Artifact, folder: str, width: int) -> None:
        self._stems: list[str] = json.loads(artifact.path(f"{folder}/{_WORDS}").read_bytes())
        rows = map_array(artifact.path(f"{folder}/{_VECTORS}"), "<f4").reshape(-1, width)
        self._mean, self._vectors = rows[0], rows[1:]

    def nearest(self, word: Floats) -> Iterator[tuple[str, float]]:
        """Stems, with their cosines."""
        likeness = self._vectors @ _unit(word - self._mean)
        return ((self._stems[place], float(likeness[place])) for place in best(likeness, _NEAREST))

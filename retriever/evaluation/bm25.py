"""The word-matching baseline."""

import bm25s
import numpy as np
import Stemmer

from corpora.example import Example
from indexes.codes import Floats

_TURNS = 2


class Bm25:
    def __init__(self, texts: list[str]) -> None:
        self._count = len(texts)
        self._stemmer = Stemmer.Stemmer("english")
        self._index = bm25s.BM25()
        words = self._words(texts)
        self._is_empty = not any(words)
        if not self._is_empty:
            self._index.index(words, show_progress=False)

    def scores(self, example: Example) -> Floats:
        """Every text's score for the persona and the last turns."""
        (query,) = self._words([" ".join((*example.persona, *example.history[-_TURNS:]))])
        if self._is_empty or not query:
            return np.zeros(self._count, np.float32)
        scores: Floats = self._index.get_scores(query)
        return scores

    def _words(self, texts: list[str]) -> list[list[str]]:
        words: list[list[str]] = bm25s.tokenize(
            texts, stopwords="en", stemmer=self._stemmer, return_ids=False, show_progress=False
        )
        return words

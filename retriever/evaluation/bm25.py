"""The word-matching baseline."""

import re

import bm25s
import numpy as np
import Stemmer

from corpora.example import Example
from corpora.languages import HAN
from indexes.codes import Floats

_TURNS = 2
_CHINESE = re.compile(f"[{HAN}]+")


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
        return self.scores_for(" ".join((*example.persona, *example.history[-_TURNS:])))

    def scores_for(self, text: str) -> Floats:
        (query,) = self._words([text])
        if self._is_empty or not query:
            return np.zeros(self._count, np.float32)
        scores: Floats = self._index.get_scores(query)
        return scores

    def _words(self, texts: list[str]) -> list[list[str]]:
        words: list[list[str]] = bm25s.tokenize(
            list(map(_spaced, texts)),
            stopwords="en",
            stemmer=self._stemmer,
            return_ids=False,
            show_progress=False,
        )
        return words


def _spaced(text: str) -> str:
    """Chinese is matched by its characters and their pairs. The tokenizer drops words of one letter."""

    def terms(run: re.Match[str]) -> str:
        return "".join(f" {one}_ {one}{other} " for one, other in zip(run[0], f"{run[0][1:]}$", strict=True))

    return _CHINESE.sub(terms, text)

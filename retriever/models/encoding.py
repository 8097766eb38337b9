"""Texts through the encoder. Only texts of one length share a batch, so none depends on its neighbours."""

from collections.abc import Iterator, Sequence
from itertools import chain
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray
from tokenizers import Tokenizer

from corpora.cores import spread
from corpora.repeats import MOST_CHARACTERS
from indexes.codes import Floats, Rows
from retriever.models.config import Device
from retriever.models.runtime import Runner
from retriever.models.tokenizer import tokenize

_BATCH_TOKENS = {"cpu": 256, "cuda": 16_384}  # on a CPU, a batch's activations stay in the core's cache
_CACHE_BYTES = 64 << 20


class Memory(NamedTuple):
    """A persona sentence or a turn, encoded."""

    vector: Floats
    state: Floats
    words: Floats
    tokens: Rows


class TextEncoder:
    def __init__(
        self, tokenizer: Tokenizer, run: Runner, most_tokens: int | None = None, *, device: Device = "cpu"
    ) -> None:
        self.tokenizer, self._run, self._most_tokens = tokenizer, run, most_tokens
        self._batch_tokens = _BATCH_TOKENS[device]
        self.vocabulary = tokenizer.get_vocab_size()
        self._cache: LRUCache[str, Memory] = LRUCache(
            _CACHE_BYTES, lambda memory: sum(a.nbytes for a in memory)
        )
        self._lock = Lock()

    def replies(self, texts: Sequence[str]) -> tuple[Floats, NDArray[Any], Rows]:
        """Vectors, token ids end to end, and lengths."""
        token_ids = tokenize(self.tokenizer, texts)
        rows, vectors = zip(*((rows, outputs[0]) for rows, outputs in self._batches(token_ids)), strict=True)
        order = np.argsort(np.concatenate(rows))
        lengths = np.fromiter(map(len, token_ids), np.int64)
        return np.concatenate(vectors)[order], np.fromiter(chain(*token_ids), np.int32), lengths

    def memories(self, texts: Sequence[str]) -> list[Memory]:
        """Encodes only the texts that it has not seen lately."""
        texts = [text[:MOST_CHARACTERS] for text in texts]
        with self._lock:
            known = {text: self._cache[text] for text in texts if text in self._cache}
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            token_ids = [own[: self._most_tokens] for own in tokenize(self.tokenizer, new)]
            for rows, outputs in self._batches(token_ids):
                for position, row in enumerate(rows):
                    # Copies, or one cached text would keep its whole batch in memory.
                    vector, state, words = (output[position].copy() for output in outputs)
                    known[new[row]] = Memory(vector, state, words, np.array(token_ids[row], np.int64))
            with self._lock:
                self._cache.update({text: known[text] for text in new})
        return [known[text] for text in texts]

    def vectors(self, texts: Sequence[str]) -> Floats:
        return np.array([memory.vector for memory in self.memories(texts)], np.float32)

    def forget(self) -> None:
        with self._lock:
            self._cache.clear()

    def _batches(self, token_ids: list[list[int]]) -> Iterator[tuple[list[int], Sequence[NDArray[Any]]]]:
        def run(rows: list[int]) -> tuple[list[int], Sequence[NDArray[Any]]]:
            return rows, self._run(np.array([token_ids[row] for row in rows], np.int64))

        return spread(run, of_one_length(token_ids, self._batch_tokens))


def of_one_length(token_ids: Sequence[Sequence[int]], most_tokens: int) -> list[list[int]]:
    """Batches of rows that need no padding, longest first."""
    by_length: dict[int, list[int]] = {}
    for row, ids in enumerate(token_ids):
        by_length.setdefault(len(ids), []).append(row)
    batches = []
    for length, rows in sorted(by_length.items(), reverse=True):
        size = max(1, most_tokens // length)
        batches += [rows[start : start + size] for start in range(0, len(rows), size)]
    return batches

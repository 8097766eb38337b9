"""Scores items from the catalogue alone: their text, their words and what they share with items named."""

from collections import defaultdict
from itertools import chain
from math import log
from typing import NamedTuple

import numpy as np

from indexes.codes import Floats, Rows, best
from retriever.items.catalog import Allowed, Catalog
from retriever.items.keys import STEM
from retriever.models.encoding import TextEncoder
from retriever.recommendation.wishes import Wishes

_NEAREST = 300
_MOST_COMPARED, _MOST_MATCHING, _BESIDE_HEAD = 100_000, 3000, 300  # of the rows that have keys
_MOST_TASTES, _MOST_SHARED, _MOST_WORDS = 8, 24, 16
_UNLIKE, _SYNONYM = 0.35, 0.65  # cosines between words
_RULED_OUT = -5


class Weights(NamedTuple):
    """Chosen on the example shop's tuning messages."""

    meaning: float = 14
    word: float = 0.3
    synonym: float = 0.25
    entity: float = 1
    kind: float = 3  # for having what was asked for by name, however common that is
    alike: float = 8
    shared: float = 0.4
    dislike: float = 0.7


class Content:
    """One conversation's wishes, as a vector and as weighted keys."""

    def __init__(
        self, catalog: Catalog, encoder: TextEncoder | None, wishes: Wishes, weights: Weights
    ) -> None:
        """Beside a head, which reads the messages and their items itself, it takes no `encoder`."""
        self._catalog, self._is_alone = catalog, encoder is not None
        self._query = np.zeros(catalog.shelves[0].info["width"], np.float32)
        keys: defaultdict[str, float] = defaultdict(float)
        self.asked = {word for message in wishes.messages for word in message.words}  # stems
        if encoder:
            self._add_meanings(encoder, wishes, weights, keys)
        for message in wishes.messages:
            for word, (_, sign) in message.words.items():
                keys[STEM + word] = weights.word * (message.weight if sign > 0 else _RULED_OUT)
        for key, weight in wishes.entities.items():
            keys[key] += weights.entity * weight
        for row, taste in list(wishes.tastes.items())[-_MOST_TASTES:] if encoder else ():
            taste = taste if taste > 0 else weights.dislike * taste
            self._query += weights.alike * taste * catalog.vectors(np.array([row]))[0]
            shared = list(catalog.entities(row))[:_MOST_SHARED]
            for key in shared:
                keys[key] += weights.shared * taste * min(1, (4 / len(shared)) ** 0.5)
        found = sorted(catalog.find(list(keys)).items(), key=lambda pair: len(pair[1]))
        self._keys = [
            (rows, keys[key] * log(1 + len(catalog) / len(rows)) + weights.kind * wishes.entities.get(key, 0))
            for key, rows in found
        ]
        self.matched = {key: len(rows) for key, rows in found if keys[key] > 0}

    def _add_meanings(
        self, encoder: TextEncoder, wishes: Wishes, weights: Weights, keys: dict[str, float]
    ) -> None:
        """Each message's vector, and the catalogue's words that are like its words."""
        messages = [message for message in wishes.messages if message.text]
        words = {typed: one.weight for one in messages for typed, sign in one.words.values() if sign > 0}
        words = dict(list(words.items())[-_MOST_WORDS:])
        memories = encoder.memories([*words, *(message.text for message in messages)])
        for message, memory in zip(messages, memories[len(words) :], strict=True):
            self._query += weights.meaning * message.weight * memory.vector
        for weight, memory in zip(words.values(), memories, strict=False):
            by_shelf = (shelf.thesaurus.nearest(memory.vector) for shelf in self._catalog.shelves)
            for word, likeness in chain(*by_shelf):
                gain = weights.synonym * weight * (likeness - _UNLIKE) / (1 - _UNLIKE)
                if gain > keys.get(STEM + word, 0):
                    keys[STEM + word] = gain
                if likeness > _SYNONYM:
                    self.asked.add(word)

    def candidates(self, count: int, among: Allowed) -> Rows:
        """The nearest by their vectors, and the best by their keys."""
        matching = self._best_matching(among, _MOST_MATCHING if self._is_alone else _BESIDE_HEAD)
        if not self._is_alone:
            return matching
        return np.concatenate([matching, self._catalog.search(self._query, count + _NEAREST, among)])

    def _best_matching(self, among: Allowed, count: int) -> Rows:
        """Of the items that have one of the rarer keys."""
        sums, found = np.zeros(len(self._catalog), np.float32), [np.empty(0, np.int32)]
        for rows, weight in self._keys:
            sums[rows] += weight
            if weight > 0 and sum(map(len, found)) < _MOST_COMPARED:
                found.append(rows[among.mask[rows]][:_MOST_COMPARED])
        rows = np.concatenate(found).astype(np.int64)
        return rows[best(sums[rows], count)]

    def scores(self, rows: Rows) -> Floats:
        """Of `rows`, which are ascending."""
        scores: Floats = (
            self._catalog.scores(self._query, rows) if self._query.any() else np.zeros(len(rows), np.float32)
        )
        narrow = rows.astype(np.int32)  # as the keys' rows are, or each search would copy those
        for own, weight in self._keys if len(rows) else ():
            scores[own.take(own.searchsorted(narrow), mode="clip") == narrow] += weight
        return scores

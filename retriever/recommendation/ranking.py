"""One conversation's scores for the items: the head's, if there is one, with the catalogue's own."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from indexes.codes import Floats, Rows, best
from indexes.segment import Found
from retriever.items.catalog import Allowed, Catalog
from retriever.models.encoding import TextEncoder
from retriever.recommendation.content import Content, Weights
from retriever.recommendation.head import Head, Outlook
from retriever.recommendation.inputs import FIRST_ITEM, UNKNOWN_ITEM
from retriever.recommendation.reasons import reason
from retriever.recommendation.wishes import Wishes

_SPARE = 100  # of the head's best, since the catalogue's scores reorder them
_LEARNT, _NEAREST = "it fits what people suggest in such conversations", "it is the nearest match that I have"


@dataclass(frozen=True, slots=True)
class Recommended:
    id: str
    title: str
    score: float
    because: str
    attributes: dict[str, Any] = field(default_factory=dict, hash=False)


class Blend(NamedTuple):
    """How the head's scores are mixed with the others. Chosen on ReDial's valid split."""

    content: Weights = Weights(word=0.2, entity=0.15, kind=0)
    repeat: float = -0.35
    item: float = 2  # these three are added to a reply's score
    reply: float = 2
    dullness: float = 4


@dataclass
class Ranking:
    catalog: Catalog
    encoder: TextEncoder
    head: Head | None
    wishes: Wishes
    allowed: Allowed
    weights: Weights
    blend: Blend

    @cached_property
    def outlook(self) -> Outlook | None:
        return self.head.read(self.wishes) if self.head else None

    @cached_property
    def content(self) -> Content:
        if self.head:
            return Content(self.catalog, None, self.wishes, self.blend.content)
        return Content(self.catalog, self.encoder, self.wishes, self.weights)

    @cached_property
    def _by_node(self) -> Floats:
        assert self.outlook
        scores: Floats = self.outlook.new.copy()
        repeated = np.flatnonzero(self.outlook.repeats)
        scores[repeated] = np.log(self.outlook.repeats[repeated]) + self.blend.repeat
        return scores

    @property
    def reply_query(self) -> Floats | float:
        return self.blend.reply * self.outlook.reply_query if self.outlook else 0.0

    def reply_bonuses(self, vectors: Floats, texts: Iterable[str]) -> Floats:
        """The head's own score for replies, less its penalty on those that say what every reply says."""
        if not self.head:
            return np.zeros(len(vectors), np.float32)
        dullness = np.array(list(map(self.head.dullness, texts)), np.float32)
        bonuses: Floats = vectors @ self.reply_query - self.blend.dullness * dullness
        return bonuses

    def item_bonuses(self, named: Sequence[Sequence[int]]) -> Floats:
        """For replies that name those items: their mean score. One that names none gets the lowest."""
        rows = np.array(sorted(set(chain(*named))), np.int64)
        scores = self.scores(rows)
        means = [scores[rows.searchsorted(own)].mean() if own else scores.min(initial=0) for own in named]
        return self.blend.item * np.array(means, np.float32)

    def permits(self, row: int) -> bool:
        return bool(self.allowed.mask[row]) and row not in self.wishes.known

    def best(self, count: int, exact: bool = False) -> Found:
        barred = np.array(list(self.wishes.known), np.int64)
        if self.wishes.spoken.extreme:
            return self._extremes(*self.wishes.spoken.extreme, count, barred)
        rows = self._candidates(count + len(barred), exact)
        rows = rows[~np.isin(rows, barred)] if len(barred) else rows
        return Found.best_of(rows, self.scores(rows), count)

    def scores(self, rows: Rows) -> Floats:
        """Of `rows`, which are ascending."""
        scores = self.content.scores(rows)
        if self.head and self.outlook:
            nodes = self.head.nodes[rows]
            learnt = self._by_node[nodes]
            if (is_new := nodes == UNKNOWN_ITEM).any():
                learnt[is_new] = (
                    self.catalog.scores(self.outlook.text_query, rows[is_new]) + self.outlook.text_offset
                )
            scores += learnt
        return scores

    def recommended(self, row: int, score: float | None = None) -> Recommended:
        item = self.catalog.item(row)
        score = float(self.scores(np.array([row]))[0]) if score is None else score
        because = reason(self.catalog, self.wishes, self.content, row) or (_LEARNT if self.head else _NEAREST)
        return Recommended(item.id, item.title, score, because, dict(item.attributes))

    def _extremes(self, column: str, sign: int, count: int, barred: Rows) -> Found:
        """For "the cheapest mystery": in that order, among the items of the kinds last asked for."""
        values = sign * self.catalog.numbers(column)[:, int(sign > 0)]
        passes = self.allowed.mask & ~np.isnan(values)
        passes[barred] = False
        latest = max(self.wishes.entities.values(), default=0)
        for rows in self.catalog.find(
            [key for key, weight in self.wishes.entities.items() if weight == latest > 0]
        ).values():
            if passes[rows].any():
                passes &= np.bincount(rows, minlength=len(passes)) > 0
        rows = np.flatnonzero(passes)[best(values[passes].astype(np.float32), count)]
        return Found(rows, -np.arange(len(rows), dtype=np.float32))

    def _candidates(self, count: int, exact: bool) -> Rows:
        if exact:
            return np.flatnonzero(self.allowed.mask)
        found = [self.content.candidates(count, self.allowed)]
        if self.head and self.outlook:
            is_allowed = self.allowed.mask[self.head.rows]
            found.append(
                self.head.rows[is_allowed][best(self._by_node[FIRST_ITEM:][is_allowed], count + _SPARE)]
            )
            if len(self.head.rows) < len(self.catalog):
                found.append(self.catalog.search(self.outlook.text_query, count + _SPARE, self.allowed))
        return np.unique(np.concatenate(found))

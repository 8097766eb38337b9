"""Offers items: in filled templates and in the bank's own replies, by reply score plus item score."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from corpora.repeats import Said
from indexes.codes import Rows, best
from indexes.segment import Found
from retriever.engine.advice import Advice, Chosen
from retriever.engine.queries import Reply
from retriever.engine.templates import NOTHING, slot_values, stemmed
from retriever.items.stance import DISLIKED, polarity

_TEMPLATES_RERANKED = 12
_SPARE_REPLIES = 4  # of the shortlist's best that compete with the templates; linking each takes time
_SPARE_ITEMS = 20  # for templates with slots that not every item fills


class _Offer(NamedTuple):
    score: float
    row: int
    items: dict[int, float | None]  # with their scores, where those are known


def offer_items(advice: Advice, shortlist: Rows) -> Chosen:
    query, ranking = advice.turn.query, advice.ranking
    items = ranking.best(query.k + _SPARE_ITEMS, query.exact)
    if not len(items.rows):
        return advice.fixed(NOTHING)
    templates = _templates(advice)
    naming = dict(_naming(advice, shortlist[: query.k + _SPARE_REPLIES] if templates else shortlist))
    if not (rows := sorted([*naming, *templates])):
        return []
    # Item scores count from the best one, so that a reply's score keeps its usual size.
    by_reply = advice.scores(np.array(rows)) - ranking.blend.item * items.scores[0]
    scores = dict(zip(rows, by_reply.tolist(), strict=True))
    offers = list(islice(_filled(advice, {row: scores[row] for row in templates}, items), query.k))
    if naming:
        bonuses = ranking.item_bonuses(list(naming.values())).tolist()
        offers += [
            _Offer(scores[row] + bonus, row, dict.fromkeys(naming[row]))
            for row, bonus in zip(naming, bonuses, strict=True)
        ]
    offers.sort(key=lambda offer: -offer.score)
    sayable = (offer for offer in offers if offer.row not in naming or _may_say(advice, offer.row))
    return [_said(advice, offer) for offer in islice(sayable, query.k)]


def _naming(advice: Advice, rows: Rows) -> Iterator[tuple[int, list[int]]]:
    """Replies whose items may all be recommended."""
    for row in rows.tolist():
        if row not in advice.templates.by_row:
            items = [item.rows[0] for item in advice.recommender.linker.items_in(advice.bank.text(row))]
            if items and all(map(advice.ranking.permits, items)):
                yield row, items


def _may_say(advice: Advice, row: int) -> bool:
    """Not if it speaks against an item, or repeats a turn."""
    text, turn = advice.bank.text(row), advice.turn
    is_against = any(polarity(item.stance) == DISLIKED for item in advice.recommender.linker.read(text).items)
    return not is_against and (turn.query.allow_repeats or text not in Said(turn.history))


def _templates(advice: Advice) -> list[int]:
    """The likeliest that the conversation has not had, unless it has had them all."""
    rows, vectors = advice.templates.offer_rows, advice.templates.offer_vectors
    if vectors is None:
        return []
    passes = advice.bank.passes(rows, advice.turn.among)
    heard = list(map(stemmed, advice.turn.history[-2::-2]))
    scores = vectors @ (advice.context.query + advice.ranking.reply_query)
    likeliest = rows[passes][best(scores[passes], _TEMPLATES_RERANKED + len(heard))].tolist()
    uses = {row: sum(map(advice.templates.by_row[row].is_in, heard)) for row in likeliest}
    fewest = min(uses.values(), default=0)
    return [row for row in likeliest if uses[row] == fewest][:_TEMPLATES_RERANKED]


def _filled(advice: Advice, scores: dict[int, float], items: Found) -> Iterator[_Offer]:
    """The best items in order. The templates take turns, so that the runners-up are worded differently."""
    order, top = sorted(scores, key=lambda row: -scores[row]), max(scores.values(), default=0)
    for item, score in zip(items.rows.tolist(), items.scores.tolist(), strict=True):
        values = slot_values(advice.recommender.catalog.item(item)) | {"reason": "to come"}
        for row in order:
            if advice.templates.by_row[row].filled(values):
                yield _Offer(top + advice.ranking.blend.item * score, row, {item: score})
                order.remove(row)
                order.append(row)
                break


def _said(advice: Advice, offer: _Offer) -> tuple[int, Reply]:
    items = [advice.ranking.recommended(*pair) for pair in offer.items.items()]
    text = advice.bank.text(offer.row)
    if template := advice.templates.by_row.get(offer.row):
        values = slot_values(advice.recommender.catalog.item(next(iter(offer.items))))
        text = template.filled(values | {"reason": items[0].because}) or text
    return advice.said(offer.row, text, items, offer.score)

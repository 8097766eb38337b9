"""hits@1/20 on the replies that contain items, with the head and without."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from corpora.example import Example
from retriever.evaluation.candidates import drawn_candidates
from retriever.evaluation.items import cases_of, encoded_ahead, ranked_rows
from retriever.evaluation.metrics import mean_interval, recall_at
from retriever.evaluation.report import DEFAULT_CANDIDATES
from retriever.models.ranking import gold_rank
from retriever.recommendation.dialogues import Dialogue, link_dialogues
from retriever.recommendation.recommender import Recommender


def evaluate_replies(dialogues: Sequence[Dialogue], recommender: Recommender) -> dict[str, Any]:
    """Distractors are other dialogues' replies with items. The own linker finds the items, on both sides."""
    model, linker = recommender.model, recommender.linker
    cases = cases_of(dialogues, link_dialogues(dialogues, linker), ranked_rows(recommender))
    linked = [[linker.read(said.text) for said in dialogue] for dialogue in dialogues]
    examples = [Example(case.dialogue, (), (), dialogues[case.dialogue][case.turn].text) for case in cases]
    texts, candidates = drawn_candidates(examples, DEFAULT_CANDIDATES, 0)
    replies, named = model.encode(texts), [[item.rows[0] for item in linker.items_in(text)] for text in texts]
    ranks: dict[str, list[int | None]] = {"without": [], "items_only": [], "with": []}
    for case, rows in zip(encoded_ahead(cases, linked, recommender), candidates, strict=True):
        history, own = linked[case.dialogue][: case.turn], replies.take(rows)
        ranking = recommender.ranking(history, [])
        plain = model.match(model.read([turn.text for turn in history], None), own)
        by_items = plain + ranking.item_bonuses([named[row] for row in rows])
        whole = by_items + ranking.reply_bonuses(own.codes.vectors(), [texts[row] for row in rows])
        for found, scores in zip(ranks.values(), (plain, by_items, whole), strict=True):
            found.append(gold_rank(scores[0], scores[1:]))
    clusters = [case.dialogue for case in cases]
    gains = (np.array(ranks["with"]) == 1).astype(float) - (np.array(ranks["without"]) == 1)
    figures = {name: recall_at((1,), found, clusters, "hits") for name, found in ranks.items()}
    return {
        "examples": len(cases),
        "gain": float(gains.mean()),
        "intervals": {"gain": mean_interval(gains, clusters)},
    } | figures

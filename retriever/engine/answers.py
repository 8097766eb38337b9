"""Answers a question about the item in focus, from that item's row and nothing else."""

from collections.abc import Iterator

import numpy as np

from retriever.engine.advice import Advice, Chosen
from retriever.engine.templates import GONE, REASON, UNKNOWN, Template, slot_values
from retriever.recommendation.ranking import Ranking, Recommended

_AS_LIKELY = 0.35  # readings of a question that are this close to the best may stand in for it


def answer_question(advice: Advice) -> Chosen:
    row = _focus(advice)
    item = advice.recommender.catalog.item(row)
    for template, values in _attempts(advice, row):
        if text := template.filled(values):
            about = Recommended(
                item.id,
                item.title,
                0.0,
                values.get("reason", "") * (template.kind == REASON),
                dict(item.attributes),
            )
            return [advice.said(template.row, text, [about] * (template.kind != GONE))]
    return []


def _attempts(advice: Advice, row: int) -> Iterator[tuple[Template, dict[str, str]]]:
    values, among = slot_values(advice.recommender.catalog.item(row)), advice.turn.among
    if not advice.recommender.catalog.offered.mask[row]:
        yield from ((template, values) for template in advice.templates.of_kind(GONE, among))
        return
    for strength, template, column, _ in advice.asked:
        if strength < advice.asked[0].strength - _AS_LIKELY:
            break
        if template.kind == REASON:
            yield template, values | {"reason": _before_offer(advice).recommended(row, 0).because}
        elif column:
            yield template, values | {"attribute": column.replace("_", " "), "value": values.get(column, "")}
    yield from ((template, values) for template in advice.templates.of_kind(UNKNOWN, among))


def _before_offer(advice: Advice) -> Ranking:
    """As it was when the item in focus first came up."""
    wishes = advice.ranking.wishes
    first = next(
        at for at, turn in enumerate(wishes.turns) if any(item.rows == wishes.focus for item in turn.items)
    )
    return advice.recommender.ranking(
        wishes.turns[: first + (not wishes.is_own(first))], wishes.profile, advice.turn.limits
    )


def _focus(advice: Advice) -> int:
    """Of items with the very same title, the one that would have been offered."""
    catalog, focus = advice.recommender.catalog, advice.ranking.wishes.focus
    rows = np.array(sorted(row for row in focus if catalog.item(row).title == catalog.item(focus[0]).title))
    if len(rows) == 1:
        return focus[0]
    before = _before_offer(advice)
    rows = rows[before.allowed.mask[rows]] if before.allowed.mask[rows].any() else rows
    return int(rows[before.scores(rows).argmax()])

"""The chance that a reply makes sense: a logistic regression on what the turn has computed."""

from collections.abc import Sequence
from math import log

import numpy as np

from indexes.codes import Floats
from retriever.engine.choosing import Chooser, Pick
from retriever.guard.files import calibration
from retriever.guard.manner import is_stock
from retriever.guard.truth import Standing
from retriever.models.inputs import LAST_TURN, PERSONA

SIGNS = (
    "score",
    "surprise",
    "message",
    "persona",
    "prompt",
    "bank",
    "agrees",
    "asked",
    "dodges",
    "stock",
    "question",
)


def signs(chooser: Chooser, picks: Sequence[Pick]) -> Floats:
    """(pick, sign)"""
    shortlist = chooser.shortlist
    context, last = shortlist.context, "".join(shortlist.turn.history[-1:])
    vectors = np.array([pick.lines.encoded.codes.values[pick.place] for pick in picks], np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    likeness, scores = (
        vectors @ context.vectors.T,
        np.array([pick.lines.scores[pick.place] for pick in picks]),
    )
    # How much better a line suits this conversation than the model's usual ones.
    usual = np.log(np.exp(vectors @ shortlist.model.usual_queries.T).mean(1))
    agrees = np.array([pick.standing >= Standing.AGREES for pick in picks])
    table = np.empty((len(picks), len(SIGNS)), np.float32)
    columns = (
        scores,
        scores - usual,
        (likeness * (context.roles == LAST_TURN)).sum(1),
        (likeness * (context.roles == PERSONA)).max(1) * ~agrees,  # dragged in unasked
        [max(0, pick.lines.likeness[pick.place] - shortlist.bonus.least_likeness) for pick in picks],
        log(1 + len(shortlist.bank)),
        agrees,
        agrees * max(chooser.truth.asked.values(), default=0) if chooser.truth else 0,
        [pick.standing == Standing.DODGES for pick in picks],
        is_stock(last),
        "?" in last,
    )
    for number, column in enumerate(columns):
        table[:, number] = column
    return table


def confidences(chooser: Chooser, picks: Sequence[Pick]) -> list[float]:
    if not picks:
        return []
    weights = calibration()
    logits = signs(chooser, picks) @ [weights[name] for name in SIGNS] + weights["bias"]
    chances: list[float] = (0.5 + 0.5 * np.tanh(logits / 2)).round(3).tolist()
    return chances

"""Which persona sentence a reply drew on: the one without which its score falls most."""

import numpy as np

from retriever.engine.bank import Bank
from retriever.models.model import Model

_LEAST_FALL = 2.0  # beyond the next sentence's, a fall is no longer noise


def persona_sources(
    model: Model, bank: Bank, history: list[str], persona: list[str], rows: list[int]
) -> list[str | None]:
    sentences = list(dict.fromkeys(persona))
    if not rows or not sentences:
        return [None] * len(rows)
    ascending = np.sort(rows)
    replies = bank.encoded(ascending)
    personas = [persona, *([other for other in persona if other != sentence] for sentence in sentences)]
    whole, *lacking = (
        model.match(context, replies) for context in model.read_all((history, own) for own in personas)
    )
    falls = (whole - np.array(lacking)).T[ascending.searchsorted(rows)]
    return [sentences[fall.argmax()] if fall.max() >= _LEAST_FALL else None for fall in falls]

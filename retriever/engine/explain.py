"""Which persona sentence a reply drew on: the one without which its score falls most."""

import numpy as np

from retriever.engine.bank import Bank
from retriever.models.model import Conversation, Model

_STAND_IN = "I am a person."  # leaving a gap instead would shift every score
_LEAST_FALL = 1.0  # unrelated sentences move a score by less


def persona_sources(
    model: Model, bank: Bank, conversation: Conversation, rows: list[int]
) -> list[str | None]:
    persona = conversation.persona
    sentences = list(dict.fromkeys(persona))
    if not rows or not sentences:
        return [None] * len(rows)
    ascending = np.unique(rows)
    replies = bank.encoded(ascending)
    personas = [
        persona,
        *([_STAND_IN if own == sentence else own for own in persona] for sentence in sentences),
    ]
    contexts = model.read_all(conversation._replace(persona=own) for own in personas)
    whole, *lacking = (model.match(context, replies) for context in contexts)
    falls = (whole - np.array(lacking)).T[ascending.searchsorted(rows)]
    return [sentences[fall.argmax()] if fall.max() >= _LEAST_FALL else None for fall in falls]

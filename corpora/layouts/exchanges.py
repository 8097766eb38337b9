"""Users' dialogues as a history (or context) and a response, perhaps with persona, candidates and split."""

from corpora.layouts.fields import (
    Record,
    list_field,
    list_or_text_field,
    persona_field,
    required,
    split_field,
    text_field,
)
from corpora.layouts.grounded import goal_field, grounded, grounds_field
from corpora.schema import PARTNER, SELF, Dialogue, Turn
from corpora.source import Malformed


def to_dialogue(record: Record) -> Dialogue:
    name = "context" if "context" in record and "history" not in record else "history"
    required(record, name)
    history = list_or_text_field(record, name)
    if isinstance(history, str):
        history = [history]
    response = text_field(record, "response")
    if not response.strip():
        raise Malformed('"response" is empty. Fill it in, or remove the record.')
    candidates = list_field(record, "candidates")
    if candidates and response not in candidates:
        candidates.append(response)
    persona = persona_field(record)

    dialogue = Dialogue(split_field(record))
    for position, text in enumerate(history):
        is_partner = (len(history) - position) % 2
        dialogue.add(Turn(PARTNER, text) if is_partner else Turn(SELF, text, persona))
    turn, grounds = Turn(SELF, response, persona, candidates or None, is_response=True), grounds_field(record)
    dialogue.add(grounded(turn, grounds, goal_field(record, grounds)) if grounds else turn)
    return dialogue

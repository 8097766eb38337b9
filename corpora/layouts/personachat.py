"""PERSONA-CHAT as Hugging Face (JSON) and Kaggle (CSV) publish it, and XPersona's translations."""

import re

from corpora.languages import unspaced
from corpora.layouts.fields import (
    Record,
    list_field,
    persona_field,
    records_field,
    required,
    split_field,
    text_field,
    wrong_type,
)
from corpora.schema import PARTNER, SELF, Dialogue, Turn
from corpora.source import Malformed

_SILENCE = ("__ SILENCE __", "__SILENCE__")


def from_hugging_face(record: Record) -> Dialogue:
    """Each utterance repeats the history so far, and its last candidate is the response."""
    dialogue = Dialogue(split_field(record))
    persona = persona_field(record, "personality")
    for position, utterance in enumerate(records_field(record, "utterances")):
        history, candidates = list_field(utterance, "history"), list_field(utterance, "candidates")
        if len(history) != 2 * position + 1 or not candidates:
            raise Malformed(
                f'utterance {position + 1} needs "candidates", and a "history" of all {2 * position + 1} '
                "turns so far. Correct it, or download the file again."
            )
        if history[-1] not in _SILENCE:
            dialogue.add(Turn(PARTNER, history[-1]))
        choices = candidates if len(candidates) > 1 else None
        dialogue.add(Turn(SELF, candidates[-1], persona, choices, is_response=True))
    return dialogue


def from_xpersona(record: Record) -> Dialogue:
    """Pairs of the partner's turn and the response."""
    dialogue, pairs = Dialogue(split_field(record)), required(record, "dialogue")
    persona = list(map(unspaced, persona_field(record) or ())) or None
    if not isinstance(pairs, list) or not pairs:
        raise wrong_type("dialogue", pairs, "a list of pairs of turns")
    for pair in pairs:
        if len(turns := list_field({"dialogue": pair}, "dialogue")) != 2:
            raise wrong_type("dialogue", pair, "a list of pairs of turns")
        if turns[0] not in _SILENCE:
            dialogue.add(Turn(PARTNER, unspaced(turns[0])))
        dialogue.add(Turn(SELF, unspaced(turns[1]), persona, is_response=True))
    return dialogue


def from_kaggle(record: Record) -> Dialogue:
    """The chat has a turn a line, and the persona is the second speaker's."""
    dialogue = Dialogue(split_field(record))
    persona = persona_field(record)
    lines = [line.strip() for line in re.split(r"[\r\n]", text_field(record, "chat")) if line.strip()]
    if len(lines) < 2:
        raise Malformed('"chat" has fewer than two turns. Put each turn on its own line within the cell.')
    for position, text in enumerate(lines):
        if text not in _SILENCE:
            dialogue.add(Turn(SELF, text, persona, is_response=True) if position % 2 else Turn(PARTNER, text))
    return dialogue

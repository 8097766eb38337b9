"""A reply bank: a text column, perhaps `id`, and any others, which are kept as metadata."""

import json
import math
from collections.abc import Collection

from corpora.layouts.fields import Record, column_key, text_field, wrong_type
from corpora.schema import SELF, Dialogue, Turn
from corpora.source import Source

_OTHER_TEXT_COLUMNS = ("reply", "response", "utterance")
COLUMNS = ("text", *_OTHER_TEXT_COLUMNS, "id", "character")
to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True, default=str).encode


def text_column(source: Source, columns: Collection[str]) -> str | None:
    """The column that holds the replies, unless there is none or a choice."""
    wanted = column_key(source.text_column or "text")
    if wanted in columns:
        return wanted
    found = [name for name in _OTHER_TEXT_COLUMNS if name in columns]
    return found[0] if len(found) == 1 and not source.text_column else None


def to_dialogue(column: str, record: Record) -> Dialogue:
    others = {
        name: None if isinstance(value, float) and not math.isfinite(value) else value
        for name, value in record.items()
        if name not in (column, "id")
    }
    metadata = to_json(others) if others else None
    dialogue = Dialogue()
    dialogue.add(Turn(SELF, text_field(record, column), is_response=True, id=_id(record), metadata=metadata))
    return dialogue


def _id(record: Record) -> str | None:
    value = record.get("id")
    if isinstance(value, float):  # pandas turns whole numbers into floats when one is missing
        value = None if math.isnan(value) else int(value) if value.is_integer() else value
    if isinstance(value, bool | list | dict | bytes):
        raise wrong_type("id", value, "a string or a number")
    return None if value in (None, "") else str(value)

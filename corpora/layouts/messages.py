"""Chat messages with roles: the system message is the persona, and the assistant's turns are responses."""

from corpora.catalog.cells import cell_text
from corpora.layouts.fields import Record, persona_field, records_field, split_field, text_field, wrong_type
from corpora.layouts.grounded import goal_field, grounded, grounds_field
from corpora.schema import PARTNER, SELF, Dialogue, Mention, Turn
from corpora.text import split_sentences


def to_dialogue(record: Record) -> Dialogue:
    dialogue = Dialogue(split_field(record))
    persona, grounds = persona_field(record) or [], grounds_field(record)
    for message in records_field(record, "messages"):
        role, content = text_field(message, "role").strip().lower(), _content(message)
        if role in ("system", "developer"):
            persona = persona + split_sentences(content)
            continue
        if role == "user":
            turn = Turn(PARTNER, content, items=_items(message))
        elif role == "assistant":
            turn = Turn(SELF, content, persona or None, is_response=True, items=_items(message))
        else:
            raise wrong_type("role", role, "system, user or assistant")
        dialogue.add(grounded(turn, grounds, goal_field(message, grounds)) if grounds else turn)
    return dialogue


def _items(message: Record) -> list[Mention] | None:
    """Ids. Their titles are looked for in the text."""
    ids = message.get("items")
    is_marked = isinstance(ids, list) and all(isinstance(key, str | int) for key in ids)
    return [Mention(cell_text(key), "") for key in ids or ()] if is_marked else None


def _content(message: Record) -> str:
    if isinstance(message.get("content"), list):
        return "\n".join(text_field(part, "text") for part in records_field(message, "content"))
    return text_field(message, "content")

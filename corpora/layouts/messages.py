"""Chat messages with roles: the system message is the persona, and the assistant's turns are responses."""

from corpora.layouts.fields import Record, persona_field, records_field, split_field, text_field, wrong_type
from corpora.schema import PARTNER, SELF, Dialogue, Turn
from corpora.text import split_sentences


def to_dialogue(record: Record) -> Dialogue:
    dialogue = Dialogue(split_field(record))
    persona = persona_field(record) or []
    for message in records_field(record, "messages"):
        role, content = text_field(message, "role").strip().lower(), _content(message)
        if role in ("system", "developer"):
            persona = persona + split_sentences(content)
        elif role == "user":
            dialogue.add(Turn(PARTNER, content))
        elif role == "assistant":
            dialogue.add(Turn(SELF, content, persona or None, is_response=True))
        else:
            raise wrong_type("role", role, "system, user or assistant")
    return dialogue


def _content(message: Record) -> str:
    if isinstance(message.get("content"), list):
        return "\n".join(text_field(part, "text") for part in records_field(message, "content"))
    return text_field(message, "content")

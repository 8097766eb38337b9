"""What callers may pass as a history, a persona or candidates."""

from collections.abc import Iterable

from corpora.errors import InputError

MOST_PERSONA_SENTENCES = 1000


def as_texts(texts: Iterable[str] | None, name: str) -> list[str]:
    if isinstance(texts, str):
        raise InputError(f"`{name}` is a list of texts, not one text. Write {name}=[{texts[:40]!r}].")
    checked = [] if texts is None else list(texts)
    for text in checked:
        if not isinstance(text, str):
            raise InputError(f"`{name}` holds a {type(text).__name__}. Give a list of strings.")
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InputError(
                f"`{name}` holds {text[:40]!r}, which is not valid Unicode. Give UTF-8 text."
            ) from None
    return checked


def as_persona(persona: Iterable[str] | None, name: str = "persona") -> list[str]:
    sentences = [sentence for sentence in as_texts(persona, name) if sentence.strip()]
    if len(sentences) > MOST_PERSONA_SENTENCES:
        raise InputError(
            f"The {name} has {len(sentences):,} sentences, over the limit of {MOST_PERSONA_SENTENCES:,}. "
            "Shorten it."
        )
    return sentences

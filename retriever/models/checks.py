"""What callers may pass as a history, a persona, grounds or candidates."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from corpora.errors import InputError
from corpora.grounds import Goal, Grounds, as_facts, as_goals
from corpora.languages import is_mostly_chinese
from retriever.grounding.cues import Scene

MOST_PERSONA_SENTENCES = 1000

Goals = str | Sequence[str | Goal | Mapping[str, Any]] | None
Knowledge = Sequence[Sequence[Any] | Mapping[str, Any]] | None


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


def as_scene(
    history: Sequence[str],
    profile: Iterable[str] | None,
    situation: str | None,
    goals: Goals,
    knowledge: Knowledge,
) -> Scene | None:
    """None without goals, knowledge or a situation: a profile alone only bears on a catalogue's items."""
    if goals is None and knowledge is None and situation is None:
        return None
    (described,) = as_texts([situation or ""], "situation")
    grounds = Grounds(tuple(as_persona(profile, "profile")), described, as_goals(goals), as_facts(knowledge))
    return Scene(grounds, history) if grounds.goals or grounds.knowledge or described.strip() else None


def refuse_chinese(texts: Sequence[str], name: str) -> None:
    if is_mostly_chinese(texts):
        raise InputError(
            f"{name}: this is mostly Chinese, and the model reads only English. Use a model made by "
            "`retriever train DATA --init multilingual`."
        )

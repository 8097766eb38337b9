import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from corpora.errors import InputError
from retriever.cli.options import (
    AllowRepeats,
    Author,
    Character,
    Index,
    Mined,
    Persona,
    PersonaFile,
    Profile,
    Where,
    filter_from,
    persona_from,
)
from retriever.cli.output import printable, spoken


def chat(
    index: Index,
    persona: Persona = None,
    persona_file: PersonaFile = None,
    corpus: Mined = None,
    author: Author = None,
    character: Character = None,
    where: Where = None,
    profile: Profile = None,
    allow_repeats: AllowRepeats = False,
) -> None:
    """Talk to a persona: one message a line, typed or piped."""
    from retriever import Engine, Query

    query = Query(
        [],
        persona=persona_from(persona, persona_file, corpus, author),
        k=1,
        character=character,
        where=filter_from(where),
        allow_repeats=allow_repeats,
        profile=profile,
    )
    engine = Engine.load(index)
    if not engine.answer([query])[0].replies:
        raise InputError(
            f"{index} has no reply for this character and filter. Add some, or widen the filter."
        )
    sentences = engine.index.current().check(query).persona
    is_typed = sys.stdin.isatty()
    if is_typed:
        print(*map(printable, sentences), "(Ctrl-D or /quit ends the chat.)", sep="\n", file=sys.stderr)
    history: list[str] = []
    for message in _messages(is_typed):
        history.append(message)
        replies = engine.answer([replace(query, history=history)])[0].replies
        if not replies:
            raise InputError(
                f"every reply that {index} allows has been said. "
                "Add replies, start a new chat, or pass --allow-repeats."
            )
        history.append(replies[0].text)
        print("bot> " * is_typed + spoken(replies[0]), flush=True)


def _messages(is_typed: bool) -> Iterator[str]:
    with suppress(ImportError):
        import readline  # noqa: F401  (gives `input` line editing)
    with suppress(EOFError):
        while (message := input("you> " * is_typed).strip()) != "/quit":
            if message:
                yield message

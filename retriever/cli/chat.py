import sys
from collections.abc import Iterator
from contextlib import suppress

from retriever.cli.options import Author, Index, Mined, Persona, PersonaFile, persona_from
from retriever.cli.output import printable


def chat(
    index: Index,
    persona: Persona = None,
    persona_file: PersonaFile = None,
    corpus: Mined = None,
    author: Author = None,
) -> None:
    """Talk to a persona: one message a line, typed or piped."""
    from retriever import Engine

    sentences = persona_from(persona, persona_file, corpus, author)
    engine = Engine.load(index)
    is_typed = sys.stdin.isatty()
    if is_typed:
        print(*map(printable, sentences), "(Ctrl-D or /quit ends the chat.)", sep="\n", file=sys.stderr)
    history: list[str] = []
    for message in _messages(is_typed):
        history.append(message)
        replies = engine.reply(history, persona=sentences, k=1)
        if not replies:
            sys.exit(f"Error: every reply in {index} has been said. Index more replies, or start a new chat.")
        history.append(replies[0].text)
        print("bot> " * is_typed + printable(replies[0].text), flush=True)


def _messages(is_typed: bool) -> Iterator[str]:
    with suppress(ImportError):
        import readline  # noqa: F401  (gives `input` line editing)
    with suppress(EOFError):
        while (message := input("you> " * is_typed).strip()) != "/quit":
            if message:
                yield message

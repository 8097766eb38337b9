from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from retriever.cli.options import (
    AllowRepeats,
    Author,
    Character,
    Index,
    Json,
    Mined,
    Persona,
    PersonaFile,
    Where,
    filter_from,
    persona_from,
)
from retriever.cli.output import printable, show


def query(
    index: Index,
    turns: Annotated[list[str], Argument(metavar="TURN...", help="Oldest first; the last is the partner's.")],
    persona: Persona = None,
    persona_file: PersonaFile = None,
    corpus: Mined = None,
    author: Author = None,
    character: Character = None,
    where: Where = None,
    k: Annotated[int, Option("-k", help="How many replies.")] = 5,
    exact: Annotated[bool, Option("--exact", help="Scan every stored vector.")] = False,
    allow_repeats: AllowRepeats = False,
    as_json: Json = False,
) -> None:
    """Print the best replies to a conversation."""
    from retriever import Engine

    sentences = persona_from(persona, persona_file, corpus, author)
    replies = Engine.load(index).reply(
        turns,
        persona=sentences,
        k=k,
        character=character,
        where=filter_from(where),
        exact=exact,
        allow_repeats=allow_repeats,
    )
    if as_json:
        show({"replies": [asdict(reply) for reply in replies]}, as_json)
    else:
        for reply in replies:
            print(f"{reply.score:6.2f}  {printable(reply.text)}")

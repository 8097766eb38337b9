from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from retriever.cli.options import Author, Index, Json, Mined, Persona, PersonaFile, persona_from
from retriever.cli.output import printable, show


def query(
    index: Index,
    turns: Annotated[list[str], Argument(metavar="TURN...", help="Oldest first; the last is the partner's.")],
    persona: Persona = None,
    persona_file: PersonaFile = None,
    corpus: Mined = None,
    author: Author = None,
    k: Annotated[int, Option("-k", help="How many replies.")] = 5,
    exact: Annotated[bool, Option("--exact", help="Scan every stored vector.")] = False,
    as_json: Json = False,
) -> None:
    """Print the best replies to a conversation."""
    from retriever import Engine

    sentences = persona_from(persona, persona_file, corpus, author)
    replies = Engine.load(index).reply(turns, persona=sentences, k=k, exact=exact)
    if as_json:
        show({"replies": [asdict(reply) for reply in replies]}, as_json)
    else:
        for reply in replies:
            print(f"{reply.score:6.2f}  {printable(reply.text)}")

from typing import Annotated

from typer import Option

from retriever.cli.options import Corpus, Json
from retriever.cli.output import printable, show


def personas(
    corpus: Corpus,
    author: Annotated[str | None, Option(metavar="ID", help="Show just this author.")] = None,
    k: Annotated[int, Option("-k", min=1, help="How many authors.")] = 10,
    as_json: Json = False,
) -> None:
    """Show the mined personas with the most sentences, and their author ids."""
    from corpora.personas import fullest_personas, read_persona

    found = {author: read_persona(corpus, author)} if author else fullest_personas(corpus, k)
    if as_json:
        show({"personas": [{"author": name, "sentences": lines} for name, lines in found.items()]}, as_json)
    else:
        for name, lines in found.items():
            print(printable(name), *map(printable, lines), sep="\n  ")

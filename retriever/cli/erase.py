from typing import Annotated

from typer import Argument

from retriever.cli.options import Corpus, Json, KeyFile
from retriever.cli.output import show


def erase(
    corpus: Corpus,
    author: Annotated[str, Argument(metavar="AUTHOR", help="A Reddit user name, or an author id.")],
    key_file: KeyFile = None,
    as_json: Json = False,
) -> None:
    """Remove all that an author wrote from a corpus, and their persona."""
    from corpora.reddit.erase import erase

    show(erase(corpus, author, key_file), as_json)

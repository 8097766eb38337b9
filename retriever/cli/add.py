from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from corpora.errors import InputError
from retriever.cli.options import Format, Index, Json, Personas, TextColumn
from retriever.cli.output import show


def add(
    index: Index,
    data: Annotated[
        list[Path] | None, Argument(metavar="DATA...", help="Reply banks or dialogues, as for `index`.")
    ] = None,
    personas: Personas = None,
    replace: Annotated[bool, Option("--replace", help="A reply replaces the one that has its id.")] = False,
    text_column: TextColumn = None,
    format: Format = None,
    as_json: Json = False,
) -> None:
    """Add replies or personas to an index, also while it is served."""
    from corpora.characters import read_characters
    from corpora.sources import read_turns
    from retriever.engine.adding import add_replies

    if not data and not personas:
        raise InputError("Nothing is named to add. Give DATA, --personas or both.")
    turns = read_turns(data, format=format, text_column=text_column, personas=False) if data else None
    characters = read_characters(personas) if personas else None
    source = ", ".join(map(str, data or ()))
    show(add_replies(index, turns, source, personas=characters, replace=replace), as_json)

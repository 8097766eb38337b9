from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from corpora.errors import InputError
from retriever.cli.options import Catalog, Format, Index, Json, Personas, TextColumn
from retriever.cli.output import show


def add(
    index: Index,
    data: Annotated[
        list[Path] | None, Argument(metavar="DATA...", help="Reply banks or dialogues, as for `index`.")
    ] = None,
    personas: Personas = None,
    catalog: Catalog = None,
    replace: Annotated[
        bool, Option("--replace", help="A reply or item replaces the one that has its id.")
    ] = False,
    screen: Annotated[
        bool | None, Option("--screen/--no-screen", help="As when the index was built, if left out.")
    ] = None,
    text_column: TextColumn = None,
    format: Format = None,
    as_json: Json = False,
) -> None:
    """Add replies, personas or items to an index, also while it is served."""
    from corpora.characters import read_characters
    from corpora.sources import read_turns
    from retriever.engine.adding import add_replies

    if catalog:
        from corpora.catalog.read import read_catalog
        from retriever.engine.item_changes import add_items

        if data or personas:
            raise InputError("Items are added on their own. Give DATA and --personas to another `add`.")
        show(add_items(index, read_catalog(catalog), replace=replace), as_json)
        return
    if not data and not personas:
        raise InputError("Nothing is named to add. Give DATA, --personas or --catalog.")
    turns = read_turns(data, format=format, text_column=text_column, personas=False) if data else None
    characters = read_characters(personas) if personas else None
    source = ", ".join(map(str, data or ()))
    show(add_replies(index, turns, source, personas=characters, replace=replace, screen=screen), as_json)

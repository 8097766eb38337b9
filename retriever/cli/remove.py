from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from corpora.errors import InputError
from retriever.cli.options import Format, Index, Json, TextColumn, Where, filter_from
from retriever.cli.output import show


def remove(
    index: Index,
    ids: Annotated[list[str] | None, Argument(metavar="[ID]...", help="The ids of replies.")] = None,
    text: Annotated[list[str] | None, Option(help="Every reply with this text. Repeat for more.")] = None,
    file: Annotated[
        list[Path] | None, Option(metavar="DATA", help="The replies in this file, as `add` reads it.")
    ] = None,
    where: Where = None,
    character: Annotated[
        str | None, Option(metavar="NAME", help="Only this character's own lines; alone, its persona too.")
    ] = None,
    item: Annotated[
        list[str] | None, Option(metavar="ID", help="Stop recommending this item. Repeat for more.")
    ] = None,
    missing_ok: Annotated[
        bool, Option("--missing-ok", help="Skip ids and texts that match nothing.")
    ] = False,
    text_column: TextColumn = None,
    format: Format = None,
    as_json: Json = False,
) -> None:
    """Remove replies from an index and from the disk, or withdraw items, also while it is served."""
    from retriever.engine.removing import Wanted, remove_replies

    if item:
        from retriever.engine.item_changes import remove_items

        if ids or text or file or where or character is not None:
            raise InputError("Items are removed on their own. Name the replies in another `remove`.")
        show(remove_items(index, item, missing_ok=missing_ok), as_json)
        return
    rows = list(map(Wanted, text or ()))
    if file:
        from corpora.sources import read_turns

        for turns in read_turns(file, format=format, text_column=text_column, personas=False):
            rows += map(Wanted._make, turns.filter("is_response").select(Wanted._fields).iter_rows())
    named = (ids or [], rows) if ids or text or file else None
    record = remove_replies(
        index, named, where=filter_from(where), character=character, missing_ok=missing_ok
    )
    show(record, as_json)

from typing import Annotated

from typer import Option

from corpora.formats import SPLITS
from retriever.cli.options import Data, Format, Json, Output, TextColumn
from retriever.cli.output import show


def ingest(
    data: Data,
    output: Output,
    format: Format = None,
    text_column: TextColumn = None,
    split: Annotated[str | None, Option(help=f"Label all of it as one of {', '.join(SPLITS)}.")] = None,
    as_json: Json = False,
) -> None:
    """Read dialogues or reply banks into a corpus folder."""
    from corpora.ingest import ingest

    show(ingest(data, output, format=format, text_column=text_column, split=split), as_json)

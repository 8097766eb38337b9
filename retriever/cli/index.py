from typing import Annotated

from typer import Option

from retriever.cli.options import Data, Format, Json, ModelPath, Output, Personas, TextColumn
from retriever.cli.output import show
from retriever.engine.limits import RECALL_TARGET


def index(
    data: Data,
    output: Output,
    model: ModelPath = None,
    text_column: TextColumn = None,
    personas: Personas = None,
    recall: Annotated[float, Option(help="The recall@10 that a large index is tuned to.")] = RECALL_TARGET,
    format: Format = None,
    as_json: Json = False,
) -> None:
    """Build an index from reply banks, or from the responses in dialogues."""
    from retriever.engine.build import build_index

    record = build_index(
        data, output, model=model, format=format, text_column=text_column, recall=recall, personas=personas
    )
    show({name: record[name] for name in ("replies", "duplicates_dropped", "personas", "segments")}, as_json)

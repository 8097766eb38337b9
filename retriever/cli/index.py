from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from retriever.cli.options import (
    Catalog,
    Format,
    Json,
    ModelPath,
    OnDevice,
    Output,
    Personas,
    Ray,
    TextColumn,
)
from retriever.cli.output import show
from retriever.engine.limits import RECALL_TARGET


def index(
    output: Output,
    data: Annotated[
        list[Path] | None,
        Argument(metavar="DATA...", help="Reply banks or dialogues. A catalogue needs none."),
    ] = None,
    model: ModelPath = None,
    text_column: TextColumn = None,
    personas: Personas = None,
    catalog: Catalog = None,
    recommender: Annotated[
        Path | None, Option(metavar="REC", help="A folder made by `retriever rec train`.")
    ] = None,
    recall: Annotated[float, Option(help="The recall@10 that a large index is tuned to.")] = RECALL_TARGET,
    screen: Annotated[bool, Option(help="Leave out abusive and sexual replies, and contact details.")] = True,
    frames: Annotated[
        bool,
        Option("--frames", help="Add shipped lines with blanks, which state any fact and open any goal."),
    ] = False,
    ray: Ray = None,
    device: OnDevice = "cpu",
    format: Format = None,
    as_json: Json = False,
) -> None:
    """Build an index from reply banks, or from the responses in dialogues."""
    from retriever.engine.build import build_index

    record = build_index(
        data or [],
        output,
        model=model,
        format=format,
        text_column=text_column,
        recall=recall,
        personas=personas,
        catalog=catalog,
        recommender=recommender,
        screen=screen,
        frames=frames,
        ray=ray,
        device=device,
    )
    items = {"items": record["catalog"]["items"]} if "catalog" in record else {}
    show(
        items
        | {
            name: record[name]
            for name in ("replies", "duplicates_dropped", "screened", "personas", "segments")
        },
        as_json,
    )

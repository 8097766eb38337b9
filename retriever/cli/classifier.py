from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from retriever.cli.options import Json, Output
from retriever.cli.output import show


def classifier(
    data: Annotated[
        list[Path],
        Argument(metavar="DATA...", help="Dialogues with personas, or persona sentences one a line."),
    ],
    reddit: Annotated[
        list[Path], Option(help="Reddit data to draw the other sentences from. Repeat for more.")
    ],
    output: Output,
    as_json: Json = False,
) -> None:
    """Train the classifier with which `mine` tells persona sentences from others."""
    from persona.fit import train_classifier

    show(train_classifier(data, reddit, output), as_json)

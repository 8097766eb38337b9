from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from corpora import download as datasets
from retriever.cli.options import Json
from retriever.cli.output import show


def download(
    name: Annotated[str, Argument(help=f"One of {', '.join(datasets.DATASETS)}.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="The folder to fill; data/NAME if left out.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Fetch a public data set and check its checksum."""
    show({"files": [str(path) for path in datasets.download(name, output or Path("data", name))]}, as_json)

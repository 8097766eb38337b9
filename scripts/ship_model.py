"""Make trained models those that ship in the package: the default, and its partner for --precise."""

from pathlib import Path

import typer

from corpora.artifacts import open_artifact
from corpora.drafts import write_artifact
from retriever.models.files import DEFAULT_MODEL, PRECISE_MODEL, copy_compact


def ship(default: Path, precise: Path) -> None:
    for model, folder in ((default, DEFAULT_MODEL), (precise, PRECISE_MODEL)):
        with write_artifact(folder, "model") as draft:
            copy_compact(open_artifact(model, "model"), draft)


if __name__ == "__main__":
    typer.run(ship)

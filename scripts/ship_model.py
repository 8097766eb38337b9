"""Make a trained model the one that ships in the package."""

from pathlib import Path

import typer

from corpora.artifacts import open_artifact
from corpora.drafts import write_artifact
from retriever.models.files import DEFAULT_MODEL, copy_compact


def ship(model: Path) -> None:
    with write_artifact(DEFAULT_MODEL, "model") as draft:
        copy_compact(open_artifact(model, "model"), draft)


if __name__ == "__main__":
    typer.run(ship)

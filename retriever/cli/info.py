from pathlib import Path
from typing import Annotated

from typer import Argument

from retriever.cli.options import Json
from retriever.cli.output import show


def info(
    path: Annotated[str, Argument(metavar="PATH", help="A corpus, model or index folder, or `default`.")],
    as_json: Json = False,
) -> None:
    """Check a folder's files and show what it records."""
    from corpora.artifacts import between_commits, open_artifact
    from retriever.models.files import DEFAULT_MODEL

    artifact = open_artifact(DEFAULT_MODEL if path == "default" else Path(path))
    record = {
        "kind": artifact.kind,
        "format_version": artifact.version,
        "bytes": artifact.size,
        **artifact.info,
    }
    if artifact.kind == "index":
        from retriever.engine.bank import Bank

        filters = between_commits(
            artifact.folder, lambda: Bank(open_artifact(path, checked=artifact))
        ).filters
        record |= {
            "columns": filters.columns,
            "characters": [name for name, _ in filters.characters.values()],
        }
    show(record, as_json)

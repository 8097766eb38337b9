"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from corpora.formats import FORMATS

Data = Annotated[
    list[Path], Argument(metavar="DATA...", help="Corpus folders, or files that `ingest` reads.")
]
Index = Annotated[Path, Argument(metavar="INDEX", help="A folder made by `retriever index`.")]
Output = Annotated[
    Path, Option("--output", "-o", help="A new or empty folder, or an earlier one to replace.")
]
Format = Annotated[str | None, Option(help=f"One of {', '.join(FORMATS)}. Recognised if left out.")]
TextColumn = Annotated[str | None, Option(help="The column of a reply bank that holds the replies.")]
ModelPath = Annotated[str | None, Option("--model", help="A model folder. The shipped model if left out.")]
Persona = Annotated[list[str] | None, Option(metavar="SENTENCE", help="A persona sentence. Repeat for more.")]
PersonaFile = Annotated[Path | None, Option(help="A text file with one persona sentence a line.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON, and nothing else, on stdout.")]


def persona_from(sentences: list[str] | None, file: Path | None) -> list[str]:
    if file is None:
        return sentences or []
    from corpora.text import read_lines

    return read_lines(file) + (sentences or [])

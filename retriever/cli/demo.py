import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Option

from corpora.errors import InputError
from retriever.cli.chat import chat
from retriever.cli.options import Persona, PersonaFile
from retriever.models.files import DEMO_CATALOG, STARTER_PERSONAS, STARTER_REPLIES

_PERSONAS = {path.stem: path for path in sorted(STARTER_PERSONAS.glob("*.txt"))}


def demo(
    name: Annotated[str, Option("--as", help=f"A starter persona: {', '.join(_PERSONAS)}.")] = "nora",
    persona: Persona = None,
    persona_file: PersonaFile = None,
) -> None:
    """Chat with the shipped model over the starter bank, and ask it for books."""
    from retriever.engine.build import build_index

    if name not in _PERSONAS:
        raise InputError(f"There is no starter persona {name!r}. Choose one of {', '.join(_PERSONAS)}.")
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        build_index([STARTER_REPLIES], folder, catalog=DEMO_CATALOG)
        if sys.stdin.isatty():
            print("Make small talk, or ask for a book: a ghost story under $10, say.", file=sys.stderr)
        chat(
            Path(folder),
            persona,
            persona_file if persona or persona_file else _PERSONAS[name],
            speak_persona=True,
        )

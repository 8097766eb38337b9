"""Checks that personas and lines name the same characters: a slip would give lines to the wrong one."""

import sys
from collections.abc import Collection

from corpora.errors import InputError
from corpora.names import listed, name_key, quoted
from retriever.engine.characters import COLUMN
from retriever.engine.labels import Labels


def check_cast(names: Collection[str], new: Labels, earlier_speakers: Collection[str] = ()) -> None:
    """`names` have personas, `new` labels the lines being indexed, and `earlier_speakers` have lines."""
    columns, known = list(new.columns()), [*names, *earlier_speakers]
    if COLUMN not in columns:
        for column in columns:
            if any(len(new.rows_with(column, name)) for name in known):
                raise InputError(
                    f"The column {quoted(column)} names characters, but none is called {COLUMN}, so every "
                    f"character would say every line. Rename it, or add an empty column called {COLUMN}."
                )
    speakers = [*new.values(COLUMN), *earlier_speakers]
    if speakers and (silent := _lacking(names, speakers)):
        _warn(f"These characters have a persona and no lines of their own: {listed(silent)}.")
    if names and (strangers := _lacking(new.values(COLUMN), known)):
        _warn(f"These characters have lines and no persona: {listed(strangers)}.")


def _lacking(names: Collection[str], others: Collection[str]) -> list[str]:
    keys = set(map(name_key, others))
    return [name for name in names if name_key(name) not in keys]


def _warn(message: str) -> None:
    print(f"Warning: {message} Check the spelling.", file=sys.stderr)

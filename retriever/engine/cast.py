"""Checks that personas and lines name the same characters: a slip would give lines to the wrong one."""

import sys
from collections.abc import Collection, Sequence

from corpora.errors import InputError
from corpora.names import lacking, listed, quoted
from retriever.engine.characters import COLUMN
from retriever.engine.labels import Labels

_REMEDY = f"so every character would say those lines. Rename it, or add an empty column called {COLUMN}."


def check_cast(names: Collection[str], new: Labels | None, earlier: Sequence[Labels] = ()) -> None:
    """`names` have personas. `new` labels the lines that are being indexed, and `earlier` those that are."""
    earlier_speakers = [name for labels in earlier for name in labels.values(COLUMN)]
    new_speakers, known = new.values(COLUMN) if new else [], [*names, *earlier_speakers]
    earlier_columns = {column for labels in earlier for column in labels.columns()}
    if COLUMN not in earlier_columns:
        _refuse_names_elsewhere(known, earlier)
    if new and COLUMN not in (columns := list(new.columns())):
        _refuse_names_elsewhere(known, [new])
        if earlier_speakers and (strange := [column for column in columns if column not in earlier_columns]):
            raise InputError(f"The new lines have {listed(strange)} and no column called {COLUMN}, {_REMEDY}")
        if earlier_speakers:
            _warn(f"The new lines have no column called {COLUMN}, so every character may say them.")
    speakers = new_speakers + earlier_speakers
    if speakers and (silent := lacking(names, speakers)):
        _warn(f"These have a persona and no lines of their own: {listed(silent)}. Check the spelling.")
    if names and (strangers := lacking(new_speakers, known)):
        _warn(f"These have lines and no persona: {listed(strangers)}. Check the spelling.")


def _refuse_names_elsewhere(names: Collection[str], lines: Sequence[Labels]) -> None:
    for labels in lines:
        for column in labels.columns():
            if any(len(labels.rows_with(column, name)) for name in names):
                raise InputError(
                    f"The column {quoted(column)} names characters, but none is called {COLUMN}, {_REMEDY}"
                )


def _warn(message: str) -> None:
    print(f"Warning: {message}", file=sys.stderr)

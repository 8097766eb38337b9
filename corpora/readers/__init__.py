"""A module for each file format, with `recognises(source)` and `read(source)`. See `corpora.formats`.

A format that can hold a table also has `records(source)`.
"""

from importlib import import_module
from types import ModuleType

from corpora.formats import READERS
from corpora.source import Source


def reader_of(source: Source) -> ModuleType:
    if source.format in READERS:
        return import_module(READERS[source.format])
    return next(reader for reader in map(import_module, READERS.values()) if reader.recognises(source))


def unit_of(reader: ModuleType) -> str:
    """What the numbers of its `records` count."""
    return {READERS["json"]: "record", READERS["jsonl"]: "line"}.get(reader.__name__, "row")

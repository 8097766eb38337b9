"""JSON Lines: one object a line."""

import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from corpora.layouts.registry import read_records
from corpora.readers.json_values import parse_json
from corpora.source import Source
from corpora.text import numbered_lines

_OBJECT_START = re.compile(r'\s*\{\s*"[^"]*"\s*:')


def recognises(source: Source) -> bool:
    head = source.head
    if source.suffix in (".jsonl", ".ndjson"):
        return not head or head[0].strip() not in ("[", "{")
    if not head or (source.suffix == ".json" and len(head) == 1):
        return False
    # Most lines, not all: one broken line is an error to report, not a sign of a list of replies.
    objects = list(filter(_OBJECT_START.match, head))
    return 2 * len(objects) > len(head) and objects[0].rstrip().endswith("}") and head[0].strip() != "["


def read(source: Source) -> Iterator[pl.DataFrame]:
    return read_records(source, "line", records(source))


def records(source: Source) -> Iterator[tuple[int, Any]]:
    return ((number, parse_json(source, line, number)) for number, line in numbered_lines(source.path))

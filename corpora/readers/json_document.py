"""One JSON document, read whole: an array of records, such arrays under split names, or one record."""

import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from corpora.errors import InputError
from corpora.formats import SPLIT_NAMES
from corpora.layouts.registry import read_records
from corpora.readers.json_values import parse_json
from corpora.source import Source
from corpora.text import text_chunks

MAX_CHARACTERS = 500_000_000
_DOCUMENT_START = re.compile(r'\s*(\[\s*\{\s*"[^"]*"\s*:|\{\s*"[^"]*"\s*:\s*\[)')


def recognises(source: Source) -> bool:
    if source.suffix in (".json", ".jsonl", ".ndjson"):
        return True
    head = source.head
    # A whole value on the first line with more lines after it is just a reply that looks like JSON.
    is_first_of_many = len(head) > 1 and head[0].rstrip().endswith(("]", "}"))
    return not is_first_of_many and bool(_DOCUMENT_START.match("".join(head[:4])))


def read(source: Source) -> Iterator[pl.DataFrame]:
    return read_records(source, "record", records(source))


def records(source: Source) -> Iterator[tuple[int, Any]]:
    text = _whole_text(source)
    return enumerate(_records(parse_json(source, text)) if text.strip() else [], 1)


def _whole_text(source: Source) -> str:
    chunks, size = [], 0
    for chunk in text_chunks(source.path):
        size += len(chunk)
        if size > MAX_CHARACTERS:
            raise InputError(
                f"{source.path} is a JSON document of more than {MAX_CHARACTERS:,} characters. "
                "Save it as JSON Lines, one record a line."
            )
        chunks.append(chunk)
    return "".join(chunks)


def _records(document: Any) -> list[Any]:
    if isinstance(document, list):
        return document
    if isinstance(document, dict) and all(
        name.lower() in SPLIT_NAMES and isinstance(records, list) for name, records in document.items()
    ):
        return [
            record | {"split": split} if isinstance(record, dict) else record
            for split, records in document.items()
            for record in records
        ]
    return [document]

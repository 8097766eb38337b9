"""Recognises the files that hold Reddit data, and cuts each into blocks of JSON lines."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import msgspec

from corpora.errors import InputError
from corpora.layouts import reddit as layout
from corpora.readers import json_document, json_lines, reader_of
from corpora.reddit.records import FIELDS, Block, mended
from corpora.source import Source
from corpora.text import MAX_LINE, byte_chunks, text_chunks

BLOCK_BYTES = 16 << 20
_BLOCK_RECORDS = 50_000
_HEAD_LINES = 20
_SIGNS = re.compile(r'"(?:kind|data|subreddit|parent_id|link_id|body|selftext|reply.to)"\s*:', re.IGNORECASE)
_BOM = b"\xef\xbb\xbf"


def is_reddit(source: Source) -> bool:
    if source.format == "reddit" or source.text_column is not None or source.format in ("text", "parlai"):
        return source.format == "reddit"
    if _first_line(source):
        return True
    with suppress(InputError):  # the reader of its format reports it
        # A large document is not parsed twice over just to learn that it holds something else.
        if reader_of(source) is not json_document or _SIGNS.search(next(text_chunks(source.path))):
            return any(layout.holds_reddit(value) for _, value in islice(_table_records(source), 1))
    return False


def read_blocks(source: Source) -> Iterator[Block]:
    first = _first_line(source)
    if first and layout.is_dump_record(first):
        return _dump_blocks(source)
    # Every other form is written out as a dump's lines, so that one parser reads them all.
    is_table = not first and _is_table(source)
    values = _table_records(source) if is_table else _line_values(source)
    titles = _convokit_titles(source)
    return _as_blocks(
        (number, record) for number, value in values for record in layout.dump_records(value, titles)
    )


def _first_line(source: Source) -> dict[str, Any] | None:
    """The first Reddit record of a file with one a line. Corrupt lines before it do not hide it."""
    chunk = next(byte_chunks(source.path)).removeprefix(_BOM)
    if not chunk.lstrip().startswith(b"["):
        for line in chunk.split(b"\n", _HEAD_LINES)[:_HEAD_LINES]:
            if isinstance(value := _decoded(line), dict) and layout.holds_reddit(value):
                return value
    return None


def _decoded(line: bytes) -> Any:
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(mended(line))
    return None


def _dump_blocks(source: Source) -> Iterator[Block]:
    rest, line = b"", 1
    for chunk in byte_chunks(source.path, BLOCK_BYTES):
        data = rest + chunk if rest or line > 1 else chunk.removeprefix(_BOM)
        lines, newline, rest = data.rpartition(b"\n") if chunk else (data, b"\n" if data else b"", b"")
        rest = rest[: MAX_LINE + 1]  # an endless line is corrupt, however it goes on
        if newline:
            yield Block(lines, range(line, line := line + lines.count(b"\n") + 1))


def _line_values(source: Source) -> Iterator[tuple[int, Any]]:
    for block in _dump_blocks(source):
        for number, line in zip(block.numbers, block.lines.split(b"\n"), strict=True):
            if line.strip():
                yield number, _decoded(line)


def _table_records(source: Source) -> Iterable[tuple[int, Any]]:
    return reader_of(source).records(source) if _is_table(source) else ()


def _is_table(source: Source) -> bool:
    """Lines of JSON are read here instead, so that a corrupt one is counted and skipped."""
    reader = reader_of(source)
    return hasattr(reader, "records") and reader is not json_lines


def _convokit_titles(source: Source) -> dict[str, Any]:
    path = source.path.with_name("conversations.json")
    if source.name != layout.CONVOKIT_FILE or not path.exists():
        return {}
    conversations = _decoded("".join(text_chunks(path)).encode())
    if not isinstance(conversations, dict):
        raise InputError(f"{path} is cut off or is not ConvoKit's. Copy or download it again.")
    return conversations


def _as_blocks(records: Iterator[tuple[int, dict[str, Any]]]) -> Iterator[Block]:
    while block := list(islice(records, _BLOCK_RECORDS)):
        yield to_block([record for _, record in block], [number for number, _ in block])


def to_block(records: Iterable[dict[str, Any]], numbers: Sequence[int]) -> Block:
    fields = [{name: record.get(name) for name in FIELDS} for record in records]
    return Block(msgspec.json.Encoder(enc_hook=str).encode_lines(fields), numbers)

"""A reply bank with one reply a line: any text that no other reader claims."""

from collections.abc import Iterator

import polars as pl

from corpora import workbook
from corpora.errors import InputError
from corpora.schema import replies_to_batch
from corpora.source import Source
from corpora.text import line_blocks, split_lines

_MARKUP = ("<!doctype html", "<html", "<?xml", "%pdf-", "{\\rtf", "version https://git-lfs")


def recognises(source: Source) -> bool:
    return True


def read(source: Source) -> Iterator[pl.DataFrame]:
    if source.path.suffix.lower() in workbook.SUFFIXES:
        raise InputError(f"{source.path} is a workbook. Put a header, such as text, above its replies.")
    if source.format is None and source.head:
        _refuse_other_content(source)
    for block in line_blocks(source.path):
        if replies := list(filter(str.strip, split_lines(block))):
            yield replies_to_batch(replies)


def _refuse_other_content(source: Source) -> None:
    override = "Pass `--format text` to read each line as a reply"
    first = source.head[0]
    if first.lower().startswith(_MARKUP):
        raise InputError(
            f"{source.path} is not plain text: it starts with {first[:30]!r}. "
            f"{override}, or save it as plain text."
        )
    separators = "\t,;" if source.text_column else "\t"
    if len(source.head) > 1 and any(all(mark in line.strip() for line in source.head) for mark in separators):
        raise InputError(
            f"{source.path} looks like a table, but its first line, {first[:100]!r}, names no text column. "
            f"{override}, or name the column with `--text-column`."
        )

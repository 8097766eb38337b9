"""Lines of JSON in any era's fields, as one table of posts and comments."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
import polars as pl

from corpora.text import MAX_LINE

POST, COMMENT = "t3_", "t1_"


class Block(NamedTuple):
    lines: bytes
    numbers: Sequence[int]  # where each line came from in its file


class Record(msgspec.Struct, gc=False):
    """Some dumps write an id as the number that it spells in base 36."""

    id: str | int | None = None
    parent_id: str | int | None = None
    link_id: str | int | None = None
    author: str | None = None
    subreddit: str | None = None
    body: str | None = None
    title: str | None = None
    selftext: str | None = None


FIELDS = Record.__struct_fields__
_decode = msgspec.json.Decoder(Record).decode
_NOT_A_NUMBER = re.compile(rb'(?:(?<=[^\\]":)|(?<=[^\\]": ))(?:NaN|-?Infinity)')
_SCHEMA = dict.fromkeys(FIELDS, pl.String)


def parse(block: Block) -> tuple[pl.DataFrame, list[int]]:
    """The records, with `post`, `reply_to` and `thread` as Reddit's full names; and the corrupt lines."""
    records, corrupt = [], []
    for number, line in zip(block.numbers, block.lines.split(b"\n"), strict=False):
        try:
            record = _decode(line) if len(line) <= MAX_LINE else Record()
        except (ValueError, RecursionError):
            if not line.strip():
                continue
            record = _salvaged(line)
        if record.id and (record.title is not None or (record.link_id and record.body is not None)):
            records.append(msgspec.structs.astuple(record))
        else:
            corrupt.append(number)
    columns = [list(column) for column in zip(*records, strict=True)] or [[] for _ in FIELDS]
    for ids in columns[:3]:
        if int in set(map(type, ids)):
            ids[:] = [np.base_repr(value, 36).lower() if isinstance(value, int) else value for value in ids]
    return _with_full_names(pl.DataFrame(columns, schema=_SCHEMA, orient="col")), corrupt


def mended(line: bytes) -> bytes:
    """Some of Pushshift's files have zero bytes before a whole record, and pandas writes NaN for null."""
    return _NOT_A_NUMBER.sub(b"null", line.lstrip(b"\0"))


def _salvaged(line: bytes) -> Record:
    try:
        return _decode(mended(line))
    except (ValueError, RecursionError):
        return Record()


def _with_full_names(records: pl.DataFrame) -> pl.DataFrame:
    def bare(name: str) -> pl.Expr:
        return pl.col(name).str.strip_prefix(POST).str.strip_prefix(COMMENT)

    is_comment = pl.col("link_id").is_not_null() & pl.col("body").is_not_null()
    parent = pl.col("parent_id")
    answers_post = (bare("parent_id") == bare("link_id")) & ~parent.str.starts_with(COMMENT)
    return records.select(
        "author",
        post=pl.when(is_comment).then(pl.lit(COMMENT)).otherwise(pl.lit(POST)) + bare("id"),
        reply_to=pl.when(is_comment).then(
            pl.when(answers_post).then(pl.lit(POST)).otherwise(pl.lit(COMMENT)) + bare("parent_id")
        ),
        thread=POST + pl.when(is_comment).then(bare("link_id")).otherwise(bare("id")),
        forum="subreddit",
        title=pl.when(~is_comment).then("title"),
        body=pl.when(is_comment).then("body").otherwise("selftext").fill_null(""),
    )

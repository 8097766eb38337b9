"""Shipped lines that join a bank: a catalogue's templates, and frames for facts and goals."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from corpora.artifacts import Artifact
from corpora.readers import delimited
from corpora.source import Source
from retriever.engine.adding import as_turns, checked_templates
from retriever.engine.templates import COLUMN, OFFER
from retriever.models.files import FRAMES, SHOP_LINES, in_chinese
from retriever.recommendation.head import TEMPLATES


def with_shop_lines(
    turns: Iterable[pl.DataFrame] | None,
    columns: list[str],
    recommender: Artifact | None,
    *,
    chinese: bool = False,
) -> Iterator[pl.DataFrame]:
    """A bank with any template gets none. Without a bank, there is small talk too."""
    own: list[str] = []
    yield from checked_templates(turns or (), columns, own)
    if own:
        return
    lines = [row for row in _shipped(SHOP_LINES, chinese) if COLUMN in row or turns is None]
    if recommender and TEMPLATES in recommender.files:
        lines += [
            {"text": text, COLUMN: OFFER} for text in json.loads(recommender.path(TEMPLATES).read_bytes())
        ]
    yield from as_turns(lines)


def with_frames(turns: Iterable[pl.DataFrame], *, chinese: bool) -> Iterator[pl.DataFrame]:
    yield from turns
    yield from as_turns(_shipped(FRAMES, chinese))


def _shipped(path: Path, chinese: bool) -> list[dict[str, Any]]:
    paths = [path, in_chinese(path)] if chinese else [path]
    rows = (row for own in paths for _, row in delimited.records(Source(own)))
    return [{column: cell for column, cell in row.items() if cell} for row in rows]

"""The lines that a catalogue brings to a bank, unless the bank has its own."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from corpora.artifacts import Artifact
from corpora.readers import delimited
from corpora.source import Source
from retriever.engine.adding import as_turns, checked_templates
from retriever.engine.templates import COLUMN, OFFER
from retriever.models.files import SHOP_LINES
from retriever.recommendation.head import TEMPLATES


def with_shop_lines(
    turns: Iterable[pl.DataFrame] | None, columns: list[str], recommender: Artifact | None
) -> Iterator[pl.DataFrame]:
    """A bank with any template gets none. Without a bank, there is small talk too."""
    own: list[str] = []
    yield from checked_templates(turns or (), columns, own)
    if own:
        return
    lines: list[dict[str, Any]] = [
        {column: cell for column, cell in row.items() if cell}
        for _, row in delimited.records(Source(SHOP_LINES))
        if row[COLUMN] or turns is None
    ]
    if recommender and TEMPLATES in recommender.files:
        lines += [
            {"text": text, COLUMN: OFFER} for text in json.loads(recommender.path(TEMPLATES).read_bytes())
        ]
    yield from as_turns(lines)

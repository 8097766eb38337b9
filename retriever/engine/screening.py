"""Takes unfit replies out of a stream of turns, before they are indexed."""

import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import polars as pl

from corpora.errors import InputError
from corpora.names import quoted
from retriever.guard.screen import REASONS, screen
from retriever.models.model import Model

_AT_ONCE, _SAMPLE = 16_384, 200
_REMEDY = "`retriever screen DATA` lists them, and --no-screen keeps them."


class Screened(NamedTuple):
    reason: str
    id: str | None
    text: str


def with_reasons(turns: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The replies among the turns, each with the `reason` why it is unfit, or null."""
    for batch in turns:
        for replies in batch.filter("is_response").iter_slices(_AT_ONCE):
            yield replies.with_columns(reason=pl.Series(screen(replies["text"].to_list()), dtype=pl.String))


def unfit(replies: pl.DataFrame) -> Iterator[Screened]:
    return map(Screened._make, replies.drop_nulls("reason").select(Screened._fields).iter_rows())


def readable(turns: Iterable[pl.DataFrame], model: Model, source: str) -> Iterator[pl.DataFrame]:
    """Refuses a batch of replies that are mostly in a language which the model can't read."""
    for batch in turns:
        texts = batch.filter("is_response")["text"]
        model.require_readable(texts.gather_every(1 + len(texts) // _SAMPLE).to_list(), source)
        yield batch


class Screening:
    """Counts what it takes out. Nothing of that is stored."""

    def __init__(self, is_on: bool) -> None:
        self._is_on, self.counts = is_on, dict.fromkeys(REASONS, 0)
        self._first: Screened | None = None

    def passed(self, turns: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        if not self._is_on:
            yield from turns
            return
        kept = 0
        for replies in with_reasons(turns):
            for one in unfit(replies):
                self.counts[one.reason] += 1
                self._first = self._first or one
            kept += replies["reason"].null_count()
            yield replies.filter(pl.col("reason").is_null())
        if not self._first:
            return
        example = f"such as {quoted(self._first.text)} ({self._first.reason}). {_REMEDY}"
        if not kept:
            raise InputError(f"Every reply was screened out, {example}")
        count = sum(self.counts.values())
        print(f"Warning: {count:,} of {count + kept:,} replies were screened out, {example}", file=sys.stderr)

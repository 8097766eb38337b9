"""Dialogues as the head is trained and measured on them: turns that alternate, with their items linked."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from corpora.examples import SPLIT
from corpora.progress import progress
from corpora.schema import PARTNER
from corpora.sources import read_turns
from retriever.items.linker import Linked, Linker


class Said(NamedTuple):
    text: str
    is_own: bool  # the recommender's
    marked: list[tuple[str, str]] | None  # the id and name of each item, if the data gives them


Dialogue = list[Said]


def read_dialogues(paths: Sequence[Path], format: str | None = None) -> dict[str, list[Dialogue]]:
    """By split, in order."""
    by_split: dict[str, list[Dialogue]] = {}
    for batch in read_turns(paths, format=format, personas=False):
        rows = batch.select("dialogue", SPLIT, pl.col("speaker") != PARTNER, "text", "items").iter_rows()
        for (_, split), turns in groupby(rows, lambda row: row[:2]):
            dialogue = [_merged(is_own, list(run)) for is_own, run in groupby(turns, lambda row: row[2])]
            if len(dialogue) > 1:
                by_split.setdefault(split, []).append(dialogue)
    return by_split


def _merged(is_own: bool, rows: list[tuple[Any, ...]]) -> Said:
    marks = [row[4] for row in rows if row[4] is not None]
    marked = [(item["id"], item["name"]) for items in marks for item in items] if marks else None
    return Said(" ".join(row[3] for row in rows), bool(is_own), marked)


def link_dialogues(dialogues: Sequence[Dialogue], linker: Linker) -> list[list[Linked]]:
    """With the data's own marks. Only a dialogue that has none goes through the linker."""
    rows: dict[tuple[str, str], int | None] = {}

    def given(said: Said) -> Linked:
        for mark in said.marked or ():
            if mark not in rows:
                rows[mark] = linker.catalog.resolve(*mark)
        return linker.given(
            said.text, ((row, mark[1]) for mark in said.marked or () if (row := rows[mark]) is not None)
        )

    return [
        list(map(given, dialogue)) if is_marked(dialogue) else [linker.read(said.text) for said in dialogue]
        for dialogue in progress("Linking", dialogues, unit="dialogues")
    ]


def is_marked(dialogue: Dialogue) -> bool:
    return any(said.marked is not None for said in dialogue)


def as_typed(linked: Linked, *, lower: bool = True) -> tuple[str, list[tuple[int, int, int]]]:
    """The turn with its titles in lower case and without years, and the start, end and row of each."""
    text, at, spans = "", 0, []
    for item in filter(lambda item: item.last, linked.items):
        start, end = linked.words[item.first].start, linked.words[item.last - 1].end
        title = linked.text[start:end]
        head, bracket, year = title.rpartition("(")
        if bracket and year.isdigit() and head.strip():
            title, end = head.rstrip(), end + (linked.text[end : end + 1] == ")")
        text += linked.text[at:start]
        title = title.lower() if lower else title
        spans.append((len(text), len(text) + len(title), item.rows[0]))
        text, at = text + title, end
    return text + linked.text[at:], spans

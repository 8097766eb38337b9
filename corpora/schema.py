"""The one table that every source becomes: a row for each turn."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl
import pyarrow as pa

from corpora.source import Malformed

SCHEMA = pl.Schema(
    {
        "dialogue": pl.Int64(),
        "turn": pl.Int32(),
        "parent": pl.Int32(),  # the turn that this one answers; null for an opening turn
        "speaker": pl.String(),
        "text": pl.String(),
        "persona": pl.List(pl.String()),  # the speaker's
        "candidates": pl.List(pl.String()),  # they include the text
        "is_response": pl.Boolean(),  # a turn to predict
        "split": pl.String(),
        "id": pl.String(),  # a bank's own
        "metadata": pl.String(),  # a bank row's other columns, as JSON
        "thread": pl.String(),  # these four are a forum's own names
        "forum": pl.String(),
        "post": pl.String(),
        "reply_to": pl.String(),
        "items": pl.List(pl.Struct({"id": pl.String(), "name": pl.String()})),  # null where none are marked
        "grounds": pl.String(),  # a response's profile, situation, goals and knowledge, as JSON
        "goal": pl.Int32(),  # which of the goals the turn pursues, from 0
        "facts": pl.List(pl.List(pl.String())),  # the triples that a response rests on
    }
)
ARROW_SCHEMA = SCHEMA.to_frame().to_arrow().schema

SELF = "self"
PARTNER = "partner"
MAX_TURNS = 5_000
_BATCH_TURNS = 20_000
_BATCH_CHARACTERS = 8_000_000


class Mention(NamedTuple):
    """An item that a turn names."""

    id: str  # or, failing that, its title
    name: str  # as it stands in the text


class Turn(NamedTuple):
    speaker: str
    text: str
    persona: list[str] | None = None
    candidates: list[str] | None = None
    is_response: bool = False
    id: str | None = None
    metadata: str | None = None
    items: list[Mention] | None = None
    grounds: str | None = None
    goal: int | None = None
    facts: list[list[str]] | None = None


@dataclass(slots=True)
class Dialogue:
    """Turns of which each answers the one before."""

    split: str | None = None
    turns: list[Turn] = field(default_factory=list)

    def add(self, turn: Turn) -> None:
        if len(self.turns) == MAX_TURNS:
            raise Malformed(f"the dialogue has more than {MAX_TURNS:,} turns. Cut it into shorter ones.")
        if turn.text.strip():
            self.turns.append(turn)


def to_batches(dialogues: Iterable[Dialogue]) -> Iterator[pl.DataFrame]:
    """Tables of bounded size that hold whole dialogues."""
    rows: list[tuple[Any, ...]] = []
    characters = 0
    for number, dialogue in enumerate(dialogues):
        for position, turn in enumerate(dialogue.turns):
            rows.append((number, position, position - 1 if position else None, dialogue.split, *turn))
            characters += len(turn.text) + len(turn.metadata or "") + len(turn.grounds or "")
            characters += sum(map(len, turn.candidates)) if turn.candidates else 0
        if len(rows) >= _BATCH_TURNS or characters >= _BATCH_CHARACTERS:
            yield _to_frame(rows)
            rows, characters = [], 0
    if rows:
        yield _to_frame(rows)


def replies_to_batch(texts: list[str]) -> pl.DataFrame:
    """One-turn dialogues, with no Python work for each."""
    values = {
        "dialogue": pl.int_range(pl.len()),
        "turn": pl.lit(0),
        "speaker": pl.lit(SELF),
        "is_response": pl.lit(True),
    }
    return conform(pl.DataFrame({"text": texts}, schema={"text": pl.String}).with_columns(**values))


def conform(turns: pl.DataFrame) -> pl.DataFrame:
    """Exactly the schema's columns; those that are missing are null."""
    return turns.select(
        (pl.col(name) if name in turns.columns else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in SCHEMA.items()
    )


def _to_frame(rows: list[tuple[Any, ...]]) -> pl.DataFrame:
    names = ("dialogue", "turn", "parent", "split", *Turn._fields)
    columns = dict(zip(names, zip(*rows, strict=True), strict=True))
    # Through Arrow, which builds list columns many times faster than Polars does.
    return conform(pl.DataFrame(pa.table(columns, schema=pa.schema(map(ARROW_SCHEMA.field, names)))))

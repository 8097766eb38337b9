"""Chooses a layout from the columns of a file's first record, and reads every record with it."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial

import polars as pl

from corpora.layouts import (
    bank,
    durecdial,
    exchanges,
    inspired,
    messages,
    personachat,
    reddit,
    redial,
    tgredial,
)
from corpora.layouts.fields import Record, as_record
from corpora.schema import Dialogue, to_batches
from corpora.source import Malformed, Source

Layout = Callable[[Record], Dialogue]


def _stray_reddit(record: Record) -> Dialogue:
    """Files that start with Reddit's records go to `corpora.reddit`, not here."""
    raise Malformed("this is a Reddit record, unlike the start of the file. Pass `--format reddit`.")


def _user_dialogue(record: Record) -> Dialogue:
    """One file may mix the two forms."""
    if record.get("messages") is not None:
        return messages.to_dialogue(record)
    return exchanges.to_dialogue(record)


# The first entry whose columns are all present wins. Anything else with a text column is a reply bank.
LAYOUTS: dict[tuple[str, ...], Layout] = {
    ("moviementions", "messages"): redial.to_dialogue,
    tgredial.COLUMNS: tgredial.to_dialogue,
    durecdial.COLUMNS: durecdial.to_dialogue,
    **dict.fromkeys((inspired.COLUMNS, (inspired.GATHERED,)), inspired.to_dialogue),
    **dict.fromkeys(reddit.COLUMNS, _stray_reddit),
    ("personality", "utterances"): personachat.from_hugging_face,
    ("persona", "chat"): personachat.from_kaggle,
    ("messages",): _user_dialogue,
    ("history", "response"): _user_dialogue,
    ("context", "response"): _user_dialogue,
}
_NAMED_BY_SPLIT = (
    redial.to_dialogue,
    inspired.to_dialogue,
    tgredial.to_dialogue,
    durecdial.to_dialogue,
    personachat.from_xpersona,
)
KNOWN_COLUMNS = frozenset(bank.COLUMNS).union(*LAYOUTS)


def find_layout(source: Source, columns: Collection[str]) -> Layout | None:
    if source.text_column is None:
        for needed, layout in LAYOUTS.items():
            if all(name in columns for name in needed):
                return layout
    column = bank.text_column(source, columns)
    if not column and not source.text_column and "persona" in columns and "dialogue" in columns:
        return personachat.from_xpersona  # after the bank, which may have such columns too
    return partial(bank.to_dialogue, column) if column else None


def unknown_columns(source: Source, columns: Collection[str]) -> Malformed:
    listed = ", ".join(repr(name[:40]) for name in list(columns)[:30]) or "none"
    problem = (
        f"there is no column {source.text_column!r}"
        if source.text_column
        else "it is not clear which column holds the text"
    )
    return Malformed(
        f"{problem}. The columns are: {listed}. For replies, name the column with `--text-column`, or pass "
        "`--format text` if there is no header. For dialogues, call the columns context and response."
    )


def read_records(source: Source, unit: str, records: Iterable[tuple[int, object]]) -> Iterator[pl.DataFrame]:
    """Read numbered records. `unit` is what the numbers count, for messages: a line, row or record."""
    return to_batches(_dialogues(source, unit, records))


def _dialogues(source: Source, unit: str, records: Iterable[tuple[int, object]]) -> Iterator[Dialogue]:
    layout = None
    for number, value in records if source.text_column else inspired.gathered(records):
        try:
            record = as_record(value)
            if all(cell is None for cell in record.values()):
                continue
            layout = layout or find_layout(source, record)
            if layout is None:
                raise unknown_columns(source, record)
            dialogue = layout(record)
            if layout in _NAMED_BY_SPLIT:
                dialogue.split = dialogue.split or source.named_split
            yield dialogue
        except Malformed as problem:
            raise source.error(f"{unit} {number}", problem) from None

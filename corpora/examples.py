"""The turns to predict, each with its history, for training and evaluation."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Literal

import polars as pl

from corpora.errors import InputError
from corpora.example import Example
from corpora.sources import read_turns

Purpose = Literal["train", "eval"]

UNSPLIT = "unsplit"
TRAINING_SPLITS = ("train", UNSPLIT)
SPLIT = pl.col("split").fill_null(UNSPLIT)
HAS_CANDIDATES = pl.col("is_response") & pl.col("candidates").is_not_null()


def is_example(purpose: Purpose) -> pl.Expr:
    """An opening turn has no history: it needs a persona to learn from, or candidates to be scored on."""
    enough_to_open = pl.col("persona" if purpose == "train" else "candidates").is_not_null()
    return pl.col("is_response") & (pl.col("parent").is_not_null() | enough_to_open)


def read_examples(
    paths: Sequence[Path], *, purpose: Purpose, split: str | None = None, format: str | None = None
) -> list[Example]:
    """The examples of corpus folders or files, in their order.

    Training takes the train split and data with no split, without candidates. Evaluation takes `split`,
    else valid, else test, else the only split there is; if some examples have candidates, only those.
    """
    names = ", ".join(map(str, paths))
    batches = []
    splits: set[str] = set()
    for batch in read_turns(paths, format=format):
        batch = batch.with_columns(split=SPLIT, is_example=is_example(purpose))
        if batch["is_example"].any():
            splits.update(batch.filter("is_example")["split"].unique())
            batches.append(batch.with_columns(candidates=None) if purpose == "train" else batch)
    if not splits:
        raise InputError(
            f"{names} holds no dialogue with a response to predict: a reply bank can only be indexed. "
            "Give dialogues, such as JSON Lines with history and response."
        )
    chosen = _training_splits(names, splits) if purpose == "train" else [_eval_split(names, splits, split)]
    batches = [batch.filter(pl.col("split").is_in(chosen)) for batch in batches]
    if any(batch.select(HAS_CANDIDATES.any()).item() for batch in batches):
        batches = [batch.with_columns(is_example=HAS_CANDIDATES) for batch in batches]
    return [example for batch in batches for example in _examples(batch)]


def _training_splits(names: str, splits: Collection[str]) -> list[str]:
    chosen = [name for name in TRAINING_SPLITS if name in splits]
    if not chosen:
        raise InputError(
            f"{names} has no train split, only {' and '.join(sorted(splits))}. To train on it anyway, "
            "relabel it: `retriever ingest FILE --split train -o CORPUS`."
        )
    return chosen


def _eval_split(names: str, splits: Collection[str], wanted: str | None) -> str:
    for name in [wanted] if wanted else ["valid", "test"]:
        if name in splits:
            return name
    if not wanted and len(splits) == 1:
        return next(iter(splits))
    raise InputError(
        f"{names} has no {wanted or 'valid or test'} split. It has: {', '.join(sorted(splits))}. "
        "Choose one of those with `--split`."
    )


def _examples(batch: pl.DataFrame) -> Iterator[Example]:
    personas: dict[tuple[str, ...], tuple[str, ...]] = {}
    said: defaultdict[int, dict[int | None, tuple[str, ...]]] = defaultdict(lambda: {None: ()})
    columns = batch.select("dialogue", "turn", "parent", "text", "persona", "candidates", "is_example")
    for dialogue, turn, parent, text, persona, candidates, counts in columns.iter_rows():
        history = said[dialogue][parent]
        said[dialogue][turn] = (*history, text)
        if counts:
            persona = tuple(persona or ())
            yield Example(
                dialogue, personas.setdefault(persona, persona), history, text, tuple(candidates or ())
            )

"""The turns to predict, each with its history, for training and evaluation."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal

import msgspec
import polars as pl

from corpora.artifacts import Artifact
from corpora.errors import InputError
from corpora.example import Example, Shard
from corpora.grounds import Fact, Grounds
from corpora.padding import with_padding
from corpora.schema import MAX_TURNS
from corpora.sources import dumps_as_corpus, holds_threads, open_sources, stream_turns
from corpora.store import read_shard, shard_paths

Purpose = Literal["train", "eval"]

UNSPLIT = "unsplit"
TRAINING_SPLITS = ("train", UNSPLIT)
SPLIT = pl.col("split").fill_null(UNSPLIT)
HAS_CANDIDATES = pl.col("is_response") & pl.col("candidates").is_not_null()

_MOST_ANCESTORS = 100  # as many turns as a model can read; some chains of replies run to thousands
_DIALOGUES_APART = 10**9  # every shard numbers its own from 0
_DRAWN_FROM = 20
_GROUNDED = ("grounds", "goal", "facts")


def is_example(purpose: Purpose) -> pl.Expr:
    """An opening turn has no history: it needs grounds, a persona to learn from, or candidates."""
    enough_to_open = pl.col("persona" if purpose == "train" else "candidates").is_not_null()
    enough_to_open |= pl.col("grounds").is_not_null()
    return pl.col("is_response") & (pl.col("parent").is_not_null() | enough_to_open)


def read_examples(
    paths: Sequence[Path],
    *,
    purpose: Purpose,
    split: str | None = None,
    format: str | None = None,
    limit: int | None = None,
) -> list[Example]:
    """The examples of corpus folders or files, in their order; or a fixed random sample of `limit`.

    Training takes the train split and data with no split, without candidates. Evaluation takes `split`,
    else valid, else test, else the only split there is; if some examples have candidates, only those.
    """
    with open_examples(paths, purpose=purpose, split=split, format=format) as (examples, shards):
        for shard in shards:
            if limit and len(examples) >= _DRAWN_FROM * limit:
                break  # each shard is a random sample of the threads
            examples += shard.load()
    if limit and len(examples) > limit:
        return [examples[place] for place in sorted(random.Random(0).sample(range(len(examples)), limit))]
    return examples


@contextmanager
def open_examples(
    paths: Sequence[Path], *, purpose: Purpose, split: str | None = None, format: str | None = None
) -> Iterator[tuple[list[Example], list[Shard]]]:
    """What `read_examples` reads, with the examples of Reddit data left on disk, as shards."""
    names = ", ".join(map(str, paths))
    with dumps_as_corpus(open_sources(paths, format=format)) as sources:
        threads = [source for source in sources if isinstance(source, Artifact) and holds_threads(source)]
        splits = {name for corpus in threads for name in corpus.info["examples"]}
        batches = []
        for batch in stream_turns([source for source in sources if source not in threads]):
            batch = batch.with_columns(split=SPLIT, is_example=is_example(purpose))
            if batch["is_example"].any():
                splits.update(batch.filter("is_example")["split"].unique())
                batches.append(batch.with_columns(candidates=None) if purpose == "train" else batch)
        if not splits:
            raise InputError(
                f"{names} holds no dialogue with a response to predict: a reply bank can only be indexed. "
                "Give dialogues, such as JSON Lines with history and response, or Reddit comments with "
                "what they answer."
            )
        chosen = _training_splits(names, splits) if purpose == "train" else [eval_split(names, splits, split)]
        padding = _grounds_in(batches, TRAINING_SPLITS) or _grounds_in(batches, chosen)
        batches = [batch.filter(pl.col("split").is_in(chosen)) for batch in batches]
        if any(batch.select(HAS_CANDIDATES.any()).item() for batch in batches):
            batches, threads = [batch.with_columns(is_example=HAS_CANDIDATES) for batch in batches], []
        examples = [example for batch in batches for example in _examples(batch)]
        yield with_padding(examples, padding) if padding else examples, list(_shards(threads, chosen))


def _grounds_in(batches: Sequence[pl.DataFrame], splits: Collection[str]) -> list[Grounds]:
    wanted = pl.col("split").is_in(list(splits)) & pl.col("grounds").is_not_null()
    return [_grounds(text) for batch in batches for text in batch.filter(wanted)["grounds"]]


@lru_cache(maxsize=1)  # a dialogue's turns have the same
def _grounds(text: str) -> Grounds:
    return msgspec.json.decode(text, type=Grounds)


def _shards(corpora: Sequence[Artifact], splits: list[str]) -> Iterator[Shard]:
    counts = pl.col("split").is_in(splits) & pl.col("parent").is_not_null()
    files = [(corpus, path) for corpus in corpora for path in shard_paths(corpus)]
    for number, (corpus, path) in enumerate(files, 1):
        if size := pl.scan_parquet(path, glob=False).select(counts.sum()).collect().item():
            yield Shard(f"{corpus.checksum}/{path.name}", size, partial(_load, corpus, path, splits, number))


def _load(corpus: Artifact, shard: Path, splits: list[str], number: int) -> list[Example]:
    turns = read_shard(corpus, shard, splits).with_columns(
        dialogue=pl.col("dialogue") + number * _DIALOGUES_APART, is_example=pl.col("parent").is_not_null()
    )
    return list(_examples(turns, _MOST_ANCESTORS))


def _training_splits(names: str, splits: Collection[str]) -> list[str]:
    chosen = [name for name in TRAINING_SPLITS if name in splits]
    if not chosen:
        raise InputError(
            f"{names} has no train split, only {' and '.join(sorted(splits))}. To train on it anyway, "
            "relabel it: `retriever ingest FILE --split train -o CORPUS`."
        )
    return chosen


def eval_split(names: str, splits: Collection[str], wanted: str | None) -> str:
    for name in [wanted] if wanted else ["valid", "test"]:
        if name in splits:
            return name
    if not wanted and len(splits) == 1:
        return next(iter(splits))
    raise InputError(
        f"{names} has no {wanted or 'valid or test'} split. It has: {', '.join(sorted(splits))}. "
        "Choose one of those with `--split`."
    )


def _examples(batch: pl.DataFrame, most_turns: int = MAX_TURNS) -> Iterator[Example]:
    personas: dict[tuple[str, ...], tuple[str, ...]] = {}
    said: defaultdict[int, dict[int | None, tuple[str, ...]]] = defaultdict(lambda: {None: ()})
    goals: defaultdict[int, list[int | None]] = defaultdict(list)
    columns = batch.select(
        "dialogue", "turn", "parent", "text", "persona", "candidates", "forum", "is_example", *_GROUNDED
    )
    for dialogue, turn, parent, text, persona, candidates, forum, counts, *rest in columns.iter_rows():
        grounds, goal, facts = rest
        goals[dialogue].append(goal)
        history = said[dialogue][parent]
        said[dialogue][turn] = (*history[1 - most_turns :], text)
        if counts:
            persona = tuple(persona or ())
            example = Example(
                dialogue, personas.setdefault(persona, persona), history, text, tuple(candidates or ()), forum
            )
            if grounds:
                own = tuple(map(Fact._make, facts))
                example = replace(
                    example, grounds=_grounds(grounds), goal_path=(*goals[dialogue],), facts=own
                )
            yield example

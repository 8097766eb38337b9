"""A Reddit corpus's Parquet files, each of whole threads, and what its manifest counts of them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from corpora.drafts import Draft
from corpora.job import Done
from corpora.store import shard_name


def write_shard(turns: pl.DataFrame, path: Path) -> dict[str, Any]:
    turns.write_parquet(path)
    return count_shard(turns)


def count_shard(turns: pl.DataFrame) -> dict[str, Any]:
    examples = turns.filter(pl.col("parent").is_not_null())["split"].value_counts()
    return {"dialogues": turns["dialogue"].n_unique(), "turns": len(turns), "examples": dict(examples.rows())}


def commit_shards(draft: Draft, shards: Sequence[Done]) -> None:
    """Add what `write_shard` wrote and returned."""
    examples: Counter[str] = Counter()
    for number, (path, counts) in enumerate(shards):
        draft.adopt(shard_name(number), path)
        examples.update(counts["examples"])
    draft.info.update(
        dialogues=sum(counts["dialogues"] for _, counts in shards),
        turns=sum(counts["turns"] for _, counts in shards),
        examples=dict(sorted(examples.items())),
    )

"""A corpus's Parquet files: one whose row groups hold whole dialogues, or shards of whole threads."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from corpora.artifacts import Artifact
from corpora.drafts import Draft
from corpora.personas import PERSONAS, sentences_of, with_personas
from corpora.schema import ARROW_SCHEMA, conform

_TURNS = "turns.parquet"
_SHARDS = "threads/"


def write_batches(draft: Draft, batches: Iterable[pl.DataFrame]) -> None:
    with pq.ParquetWriter(draft.path(_TURNS), ARROW_SCHEMA, compression="zstd") as writer:
        for batch in batches:
            writer.write_table(batch.to_arrow(), row_group_size=len(batch))


def shard_name(number: int) -> str:
    return f"{_SHARDS}{number:06}.parquet"


def shard_paths(corpus: Artifact) -> list[Path]:
    return [corpus.path(name).resolve() for name in corpus.files if name.startswith(_SHARDS)]


def read_shard(
    corpus: Artifact, shard: Path, splits: Iterable[str] | None = None, *, personas: bool = True
) -> pl.DataFrame:
    rows = pl.scan_parquet(shard, glob=False)
    turns = conform((rows if splits is None else rows.filter(pl.col("split").is_in(list(splits)))).collect())
    if personas and PERSONAS in corpus.files:
        return with_personas(turns, sentences_of(corpus.path(PERSONAS), turns["speaker"]))
    return turns


def read_batches(corpus: Artifact, *, personas: bool = True) -> Iterator[pl.DataFrame]:
    """Without `personas`, mined ones are not joined."""
    if _TURNS in corpus.files:
        with pq.ParquetFile(corpus.path(_TURNS)) as file:
            for group in range(file.num_row_groups):
                yield conform(pl.DataFrame(file.read_row_group(group)))
    for shard in shard_paths(corpus):
        yield read_shard(corpus, shard, personas=personas)

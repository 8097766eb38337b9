"""The Parquet file in a corpus folder. A row group holds whole dialogues, so it can be read on its own."""

from collections.abc import Iterable, Iterator

import polars as pl
import pyarrow.parquet as pq

from corpora.artifacts import Artifact, Draft
from corpora.schema import ARROW_SCHEMA

_TURNS = "turns.parquet"


def write_batches(draft: Draft, batches: Iterable[pl.DataFrame]) -> None:
    with pq.ParquetWriter(draft.path(_TURNS), ARROW_SCHEMA, compression="zstd") as writer:
        for batch in batches:
            writer.write_table(batch.to_arrow(), row_group_size=len(batch))


def read_batches(corpus: Artifact) -> Iterator[pl.DataFrame]:
    with pq.ParquetFile(corpus.path(_TURNS)) as file:
        for group in range(file.num_row_groups):
            yield pl.DataFrame(file.read_row_group(group))

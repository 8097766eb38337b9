"""Brings the rows with one `key` together, in partitions of bounded size, through files.

A task spools its rows into buckets by the top bits of the key. Neighbouring small buckets make a partition;
a large one is spooled again by the next bits. Partitions come in key order, whatever their size.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from corpora.job import Job

PARTITION_ROWS = 125_000
_BITS = 7
_BUCKETS = 1 << _BITS
_DEEPEST = 2  # what is still too large by then is one key's rows


class Spool(NamedTuple):
    path: Path
    sizes: NDArray[np.int32]  # of its buckets

    @classmethod
    def of(cls, path: Path, sizes: list[int]) -> "Spool":
        return cls(path, np.array(sizes, np.int32))


class Partition(NamedTuple):
    paths: Sequence[Path]
    buckets: range

    def read(self) -> pl.DataFrame:
        """Rows with one key keep the order in which they were spooled."""
        batches: list[pa.RecordBatch] = []
        for path in self.paths:
            with pa.OSFile(str(path)) as file:
                reader = pa.ipc.open_file(file)
                filled = reader.schema.metadata[b"buckets"]
                batches += [
                    reader.get_batch(at) for at, bucket in enumerate(filled) if bucket in self.buckets
                ]
        return pl.DataFrame(pa.Table.from_batches(batches))


def write_spool(rows: pl.DataFrame, path: Path, depth: int = 0) -> list[int]:
    """Returns the buckets' sizes."""
    buckets = (rows["key"].to_numpy() >> np.uint64(64 - _BITS * (depth + 1))).astype(np.uint8) % _BUCKETS
    sizes = np.bincount(buckets, minlength=_BUCKETS)
    table = rows[np.argsort(buckets, kind="stable")].to_arrow(compat_level=pl.CompatLevel.oldest())
    batch = pa.record_batch([column.combine_chunks() for column in table.columns], schema=table.schema)
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    filled, starts = np.flatnonzero(sizes).tolist(), sizes.cumsum() - sizes
    schema = batch.schema.with_metadata({"buckets": bytes(filled)})  # empty ones take no room
    with path.open("wb") as file, pa.ipc.new_file(file, schema, options=options) as writer:
        for bucket in filled:
            writer.write_batch(batch.slice(starts[bucket], sizes[bucket]))
    counts: list[int] = sizes.tolist()
    return counts


def partitions(job: Job, name: str, spools: Sequence[Spool], depth: int = 0) -> list[Partition]:
    paths = [spool.path for spool in spools]
    sizes = np.array([spool.sizes for spool in spools]).reshape(-1, _BUCKETS)
    totals = sizes.sum(0)
    found = []
    for buckets in _runs(totals):
        if totals[buckets.start] <= PARTITION_ROWS or depth == _DEEPEST:
            found.append(Partition(paths, buckets))
            continue
        stage = f"{name}-{buckets.start}"
        parts = [Partition(paths[run.start : run.stop], buckets) for run in _runs(sizes[:, buckets.start])]
        finer = [Spool.of(*done) for done in job.run(stage, partial(_spool_again, depth + 1), parts)]
        found += partitions(job, stage, finer, depth + 1)
    return found


def _spool_again(depth: int, part: Partition, path: Path) -> list[int]:
    return write_spool(part.read(), path, depth)


def _runs(sizes: NDArray[np.int32]) -> Iterator[range]:
    """Neighbours that together fit a partition; one that is too large stands alone. None is empty."""
    start = rows = 0
    for place, size in enumerate(sizes.tolist()):
        if rows + size > PARTITION_ROWS or not rows:
            if rows:
                yield range(start, place)
            start, rows = place, 0
        rows += size
    if rows:
        yield range(start, len(sizes))

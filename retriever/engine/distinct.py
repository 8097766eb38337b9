"""Writes a stream of replies to an Arrow file without its duplicates, holding only their hashes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from corpora.drafts import Draft
from corpora.errors import InputError
from corpora.progress import progress
from indexes.arrays import map_table
from retriever.engine.labels import Labels
from retriever.engine.part import ROW_SCHEMA, row_hash


class Distinct(NamedTuple):
    path: Path
    kept: int
    duplicates: int

    def labels(self) -> Labels:
        return Labels.of(map_table(self.path)["metadata"])


@contextmanager
def distinct_rows(turns: Iterable[pl.DataFrame], draft: Draft, source: str) -> Iterator[Distinct]:
    """The first of equal rows, in order, in a file that lasts for the block."""
    path, spool = draft.path("distinct.arrow"), draft.path("all.arrow")
    rows, ids = _spool(turns, spool)
    if not len(rows):
        raise InputError(f"{source} holds no replies. Give a reply bank, or dialogues with responses.")
    keep = _is_first(rows)
    is_reused = np.zeros_like(keep)
    is_reused[keep] = ~_is_first(ids[keep]) & (ids[keep] != 0)
    start = 0
    with path.open("wb") as file, pa.ipc.new_file(file, ROW_SCHEMA) as writer:
        for batch in read_rows(spool):
            here = slice(start, start := start + len(batch))
            if is_reused[here].any():
                reused = batch["id"][int(is_reused[here].argmax())].as_py()
                raise InputError(
                    f"{source} gives the id {reused!r} to different replies. Give each its own id."
                )
            writer.write_batch(batch.filter(keep[here]))
    spool.unlink()
    yield Distinct(path, int(keep.sum()), int((~keep).sum()))
    path.unlink()


def read_rows(path: Path) -> Iterator[pa.RecordBatch]:
    with pa.OSFile(str(path)) as file:
        reader = pa.ipc.open_file(file)
        yield from map(reader.get_batch, range(reader.num_record_batches))


def _spool(turns: Iterable[pl.DataFrame], path: Path) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """Write every reply. Returns a hash of each row, and of its id (0 where it has none)."""
    rows, ids = [np.empty(0, np.uint64)], [np.empty(0, np.uint64)]
    with (
        path.open("wb") as file,
        pa.ipc.new_file(file, ROW_SCHEMA) as writer,
        progress("Reading", unit="replies") as bar,
    ):
        for batch in turns:
            replies = batch.filter("is_response").select(ROW_SCHEMA.names)
            rows.append(np.fromiter((row_hash(*row) for row in replies.iter_rows()), np.uint64))
            ids.append(replies["id"].hash().set(replies["id"].is_null(), 0).to_numpy())
            writer.write_table(replies.to_arrow().cast(ROW_SCHEMA))
            bar.update(len(replies))
    return np.concatenate(rows), np.concatenate(ids)


def _is_first(hashes: NDArray[np.uint64]) -> NDArray[np.bool_]:
    is_first: NDArray[np.bool_] = pl.Series(hashes).is_first_distinct().to_numpy()
    return is_first

"""A Parquet table of replies or dialogues."""

from collections.abc import Iterator
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from corpora.errors import InputError
from corpora.layouts.registry import read_records
from corpora.source import Source
from corpora.text import refuse_bomb

_MAGIC = b"PAR1\x15"
_BATCH_ROWS = 256  # few, since a batch is unpacked before it is measured


def recognises(source: Source) -> bool:
    try:
        with source.path.open("rb") as file:
            return source.suffix == ".parquet" or file.read(len(_MAGIC)) == _MAGIC
    except OSError:
        return False  # reading it as text reports why


def read(source: Source) -> Iterator[pl.DataFrame]:
    return read_records(source, "row", records(source))


def records(source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    return enumerate(_rows(source), 1)


def _rows(source: Source) -> Iterator[dict[str, Any]]:
    try:
        with pq.ParquetFile(source.path, pre_buffer=False, buffer_size=1 << 20) as file:
            # pandas stores its row numbers under this name; as metadata they would hide duplicates.
            columns = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
            packed, unpacked = source.path.stat().st_size, 0
            for batch in file.iter_batches(_BATCH_ROWS, columns=columns):
                refuse_bomb(source.path, packed, unpacked := unpacked + batch.get_total_buffer_size())
                yield from batch.to_pylist()
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(
            f"{source.path} is cut off or is not a Parquet file ({str(error).strip()}). "
            "Copy it again; if it is compressed as a whole, decompress it."
        ) from None

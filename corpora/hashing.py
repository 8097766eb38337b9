"""Hashes that are the same on every machine and in every release, which Polars' own are not."""

import polars as pl
from xxhash import xxh3_64_intdigest


def stable_hash(texts: pl.Series, seed: int = 0) -> pl.Series:
    distinct = texts.unique()
    hashes = [xxh3_64_intdigest(text.encode(), seed) for text in distinct.to_list()]
    return texts.replace_strict(distinct, pl.Series(hashes, dtype=pl.UInt64), return_dtype=pl.UInt64).cast(
        pl.UInt64
    )

"""A fixed random sample of a corpus's sentences, in bounded memory."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from corpora.hashing import stable_hash
from corpora.sentences import to_sentences
from corpora.sources import read_turns


def sample_sentences(paths: Sequence[Path], count: int, split: str = "train") -> pl.DataFrame:
    """Distinct ones, in `sentence`, from the replies of one split."""
    sample = pl.DataFrame(schema={"sentence": pl.String, "draw": pl.UInt64})
    for turns in read_turns(paths, personas=False):
        sentences = to_sentences(turns.filter("is_response", split=split).select("text"))
        drawn = sentences.with_columns(draw=stable_hash(sentences["sentence"]))
        sample = pl.concat([sample, drawn]).unique("draw").bottom_k(count, by="draw")
    return sample.sort("draw").drop("draw")

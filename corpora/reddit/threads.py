"""Posts and comments, paired into threads: each reply points at what it answers."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from corpora.hashing import stable_hash
from corpora.reddit.records import COMMENT
from corpora.schema import conform

# What is spooled of a post or comment, beside its key.
COLUMNS = ("post", "reply_to", "thread", "forum", "speaker", "text", "split")
_SPLIT_SHARES = 20  # one each for valid and test


def with_thread_key(comments: pl.DataFrame) -> pl.DataFrame:
    return comments.select(*COLUMNS, key=stable_hash(comments["thread"]))


def to_turns(comments: pl.DataFrame, split: str | None) -> pl.DataFrame:
    """From whole threads. Of rows with one id, the first is kept; parents come before their replies."""
    comments = comments.unique(["thread", "post"], keep="first", maintain_order=True).with_row_index("row")
    parents = comments.select("thread", "reply_to").join(
        comments.select("thread", "row", reply_to="post"),
        on=["thread", "reply_to"],
        how="left",
        maintain_order="left",
    )
    parent_rows = parents["row"].cast(pl.Int64).fill_null(-1).to_numpy()
    depths = _depths(parent_rows)
    share = pl.col("key") % _SPLIT_SHARES
    by_hash = share.replace_strict({0: "valid", 1: "test"}, default="train")
    ordered = (
        comments.with_columns(depth=depths, parent_row=parent_rows)
        .sort("key", "thread", "depth", "post")
        .with_columns(dialogue=pl.col("thread").rle_id(), turn=pl.int_range(pl.len()).over("thread"))
    )
    turn_of_row = ordered.sort("row")["turn"]
    return conform(
        ordered.with_columns(
            parent=pl.when(pl.col("depth") > 0).then(turn_of_row[ordered["parent_row"]]),
            is_response=pl.col("post").str.starts_with(COMMENT),
            split=pl.lit(split) if split else pl.col("split").min().over("thread").fill_null(by_hash),
        )
    )


def _depths(parents: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each row's number of ancestors, by pointer jumping. Rows in or under a cycle get none."""
    depths, ancestors = (parents >= 0).astype(np.int64), parents.copy()
    for _ in range(len(parents).bit_length()):
        climbing = np.flatnonzero(ancestors >= 0)
        depths[climbing] += depths[ancestors[climbing]]
        ancestors[climbing] = ancestors[ancestors[climbing]]
    return np.where(ancestors >= 0, 0, depths)

"""The sentences of many turns at once."""

import polars as pl

_ABBREVIATIONS = ("Mr", "Mrs", "Ms", "Dr", "Prof", "St", " vs", "e.g", "i.e", "U.S", "Ph.D", "B.S", "B.A")
_ENDS = [mark + closer for mark in ".!?…" for closer in ("", '"', "”", ")")]
_BREAKS = {f"{name}. ": f"{name}. " for name in _ABBREVIATIONS} | {f"{end} ": f"{end}\n" for end in _ENDS}

# Equal for two sentences that differ only in case, spacing and punctuation.
WORDING = (
    pl.col("sentence")
    .str.to_lowercase()
    .str.replace_many(["'", "’"], [""])
    .str.extract_all(r"\w+")
    .list.join(" ")
    .alias("wording")
)


def to_sentences(turns: pl.DataFrame) -> pl.DataFrame:
    """A row for each sentence, in `sentence`, in place of each row's `text`."""
    sentences = pl.col("text").str.replace_many(_BREAKS, leftmost=True).str.split("\n")
    return turns.with_columns(text=sentences).explode("text").rename({"text": "sentence"})

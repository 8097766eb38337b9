"""A bag-of-words model of how much a sentence reads like one of PERSONA-CHAT's persona sentences."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from corpora.artifacts import open_artifact

WEIGHTS = "weights.parquet"

# PERSONA-CHAT is in lower case, spaces its marks, and writes "don't" as "do not" or "don t".
_VERBS = "do does did is are was were have has had would could should"
_SPELLED_OUT = (
    {f"{verb}n{space}t": f"{verb} not" for verb in _VERBS.split() for space in ("", " ")}
    | dict.fromkeys(("can t", "cant", "cannot"), "can not")
    | dict.fromkeys(("won t", "wont"), "will not")
    | {"im": "i am", "ive": "i have", "m": "am", "ve": "have", "re": "are", "ll": "will", "d": "would"}
    | {f"{word} s": f"{word} is" for word in ("it", "that", "he", "she", "there", "what")}
    | {"n t": "not"}
)
WORDS = (
    pl.col("sentence")
    .str.to_lowercase()
    .str.replace_all(r"\d+", "0")
    .str.extract_all(r"\w+")
    .list.join("  ")  # a space for each neighbour, so that both can be replaced
    .pipe(lambda words: " " + words + " ")
    .str.replace_many(
        {f" {short.replace(' ', '  ')} ": f" {long} " for short, long in _SPELLED_OUT.items()}, leftmost=True
    )
    .str.extract_all(r"[^ ]+")
    .alias("words")
)


def features(sentences: pl.Series) -> pl.DataFrame:
    """Each `row`'s words and word pairs (`feature`), and the `value` that each counts for."""
    words = (
        sentences.to_frame("sentence")
        .select(word=WORDS)
        .with_row_index("row")
        .with_columns(value=pl.col("word").list.len().cast(pl.Float64) ** -0.5)
        .explode("word")
        .drop_nulls()
    )
    before = (
        pl.when(pl.col("row") == pl.col("row").shift()).then(pl.col("word").shift()).otherwise(pl.lit("^"))
    )
    pairs = words.with_columns(word=before + " " + pl.col("word"))
    return pl.concat([words, pairs]).rename({"word": "feature"})


@dataclass(frozen=True)
class Classifier:
    weights: pl.DataFrame  # feature, weight
    bias: float

    @classmethod
    def load(cls, folder: str | Path) -> "Classifier":
        artifact = open_artifact(folder, "classifier")
        return cls(pl.read_parquet(artifact.path(WEIGHTS), glob=False), artifact.info["bias"])

    def score(self, sentences: pl.Series) -> pl.Series:
        """Probabilities."""
        found = features(sentences).join(self.weights, on="feature", maintain_order="left")
        sums = np.bincount(found["row"], found["value"] * found["weight"], minlength=len(sentences))
        return pl.Series("score", 1 / (1 + np.exp(-sums - self.bias)), pl.Float32)

"""The four strategies: which sentences may enter a persona, and which of an author's do."""

import numpy as np
import polars as pl

from corpora.hashing import stable_hash
from corpora.repeats import nearly_same
from corpora.sentences import WORDING, to_sentences
from persona import rules
from persona.classifier import Classifier
from persona.settings import Settings


def candidates(turns: pl.DataFrame, settings: Settings, classifier: Classifier | None) -> pl.DataFrame:
    """From training threads' comments: `author`, `thread`, `sentence`, `score` and a random `draw`."""
    comments = turns.filter("is_response", pl.col("speaker").is_not_null(), split="train")
    sentences = to_sentences(comments.select("thread", "text", author="speaker"))
    found = rules.in_first_person(sentences) if settings.uses_rules else rules.with_length(sentences)
    if classifier:  # before the verb rule, which leaves the tagger less to do
        found = found.with_columns(classifier.score(found["sentence"]))
        found = found.filter(pl.col("score") > settings.threshold)
    else:
        found = found.with_columns(score=pl.lit(None, pl.Float32))
    if settings.uses_rules:
        found = rules.with_verb(found)
    return found.drop("tokens").with_columns(draw=stable_hash(found["sentence"], settings.seed))


def best_of_each_author(found: pl.DataFrame, most: int) -> pl.DataFrame:
    """By score, else by draw; without a sentence that nearly repeats a better one."""
    ranked = (
        found.sort("author", "score", "draw", "thread", descending=[False, True, False, False])
        .with_columns(WORDING)
        .unique(["author", "wording"], keep="first", maintain_order=True)
    )
    keep = np.zeros(len(ranked), bool)
    wordings = ranked["wording"].to_list()
    start = 0
    for count in ranked["author"].rle().struct.field("len"):
        kept: list[frozenset[str]] = []
        for row in range(start, start := start + count):
            words = frozenset(wordings[row].split())
            if not nearly_same(words, kept):
                kept.append(words)
                keep[row] = True
                if len(kept) == most:
                    break
    return ranked.filter(keep).drop("wording")


def from_anyone(personas: pl.DataFrame, pool: pl.DataFrame) -> pl.DataFrame:
    """Personas of the same sizes, with each sentence swapped for a random one of the pool."""
    places = stable_hash(personas["thread"] + personas["draw"].cast(pl.String)) % len(pool)
    swapped = pool.select("thread", "sentence", "score")[places].with_columns(personas["author"])
    return swapped.unique(["author", "sentence"], keep="first", maintain_order=True)

"""Trains the classifier: persona sentences against random sentences from Reddit."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from corpora.drafts import write_artifact
from corpora.errors import InputError
from corpora.examples import SPLIT, TRAINING_SPLITS
from corpora.hashing import stable_hash
from corpora.sources import read_turns
from persona import rules
from persona.classifier import WEIGHTS, WORDS, Classifier, features
from persona.sample import sample_sentences

_SAMPLED = 300_000
_OTHERS = 10_000  # of any kind; the other negatives are in the first person, like all that mining asks about
_FEWEST_SENTENCES = 50
_FEWEST_USES = 3
_STRENGTH = 10.0
_HELD_OUT = 10  # one in so many


def train_classifier(personas: Sequence[Path], reddit: Sequence[Path], output: str | Path) -> dict[str, Any]:
    """`personas` are dialogues with personas, or lists of persona sentences. Returns the record."""
    from sklearn.metrics import roc_auc_score

    with write_artifact(output, "classifier") as draft:
        positives = _enough(persona_sentences(personas), personas)
        sample = _enough(sample_sentences(reddit, _SAMPLED), reddit)
        negatives = pl.concat([sample.head(_OTHERS), rules.in_first_person(sample).select("sentence")])
        rows = pl.concat([positives.with_columns(label=True), negatives.with_columns(label=False)])
        rows = rows.with_columns(WORDS.list.join(" ")).unique("words", keep="first", maintain_order=True)
        is_held_out = stable_hash(rows["words"]) % _HELD_OUT == 0
        held_out = rows.filter(is_held_out)
        auc = roc_auc_score(held_out["label"], fit(rows.filter(~is_held_out)).score(held_out["sentence"]))
        classifier = fit(rows)
        classifier.weights.write_parquet(draft.path(WEIGHTS))
        draft.info.update(
            persona_sentences=rows["label"].sum(),
            other_sentences=(~rows["label"]).sum(),
            features=len(classifier.weights),
            bias=classifier.bias,
            held_out_auc=None if np.isnan(auc) else round(float(auc), 4),
        )
    return draft.info


def persona_sentences(paths: Sequence[Path], splits: Sequence[str] = TRAINING_SPLITS) -> pl.DataFrame:
    is_listed = pl.col("is_response") & (pl.len().over("dialogue") == 1) & pl.col("persona").is_null()
    sentence = pl.when(is_listed).then(pl.concat_list("text")).otherwise("persona").explode().drop_nulls()
    found = [
        turns.filter(SPLIT.is_in(splits)).select(sentence=sentence.unique()) for turns in read_turns(paths)
    ]
    return pl.concat(found).unique().sort("sentence")


def fit(rows: pl.DataFrame) -> Classifier:
    """Logistic regression on `sentence` and `label`, with both labels weighing the same."""
    from scipy.sparse import csr_matrix
    from sklearn.linear_model import LogisticRegression

    found = features(rows["sentence"]).filter(pl.len().over("feature") >= _FEWEST_USES)
    names = found["feature"].unique().sort()
    table = csr_matrix(
        (found["value"], (found["row"], names.search_sorted(found["feature"]))), (len(rows), len(names))
    )
    model = LogisticRegression(C=_STRENGTH, class_weight="balanced", max_iter=1000).fit(table, rows["label"])
    weights = pl.DataFrame({"feature": names, "weight": model.coef_[0].astype(np.float32)})
    return Classifier(weights, float(model.intercept_[0]))


def _enough(sentences: pl.DataFrame, paths: Sequence[Path]) -> pl.DataFrame:
    if len(sentences) < _FEWEST_SENTENCES:
        raise InputError(
            f"{', '.join(map(str, paths))} has {len(sentences)} different sentences to learn from in its "
            f"train split. Give at least {_FEWEST_SENTENCES}."
        )
    return sentences

"""Fits the linker's weights to dialogues whose items are marked."""

from collections import Counter
from collections.abc import Sequence
from math import log

import numpy as np
from scipy.sparse import hstack
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from corpora.progress import progress
from retriever.items.evidence import DEFAULT_WEIGHTS, POPULARITY
from retriever.items.linker import Candidate, Linked, Linker
from retriever.recommendation.dialogues import as_typed
from retriever.words import words_in

_FEWEST = 200  # examples of each class
_CASED_WEIGHT = 0.3
_FIXED = ("dated", "quoted")  # these settle it, in any domain


def fit_linker(linker: Linker, turns: Sequence[Linked], recency: Sequence[float]) -> dict[str, float]:
    """Logistic regression, with titles typed in lower case and as written. It starts from the defaults."""
    examples: list[tuple[list[str], bool, float]] = []
    counts: Counter[int] = Counter()
    for linked, weight in zip(progress("Fitting the linker", turns, unit="turns"), recency, strict=True):
        examples += [(facts, is_title, 1.0) for facts, is_title in _examples(linker, linked, lower=True)]
        if linked.items:
            cased = _examples(linker, linked, lower=False)
            examples += [(facts, is_title, _CASED_WEIGHT) for facts, is_title in cased]
        for item in linked.items:
            counts[item.rows[0]] += weight  # type: ignore[assignment]
    popularity = {
        POPULARITY + linker.catalog.item(row).id: round(log(1 + count), 2) for row, count in counts.items()
    }
    labels = [is_title for _, is_title, _ in examples]
    if min(sum(labels), len(labels) - sum(labels)) < _FEWEST:
        return DEFAULT_WEIGHTS | popularity
    return (
        _fitted([facts for facts, _, _ in examples], labels, [weight for *_, weight in examples]) | popularity
    )


def _fitted(evidence: list[list[str]], labels: list[bool], weights: list[float]) -> dict[str, float]:
    counter = CountVectorizer(analyzer=list, min_df=2, dtype=np.float32)
    by_default = np.array([[sum(DEFAULT_WEIGHTS.get(fact, 0) for fact in facts)] for facts in evidence])
    features = hstack([counter.fit_transform(evidence), by_default], "csr")
    fitted = LogisticRegression(C=1, fit_intercept=False, solver="liblinear", random_state=0)
    *learnt, trust = fitted.fit(features, labels, weights).coef_[0].tolist()
    result = {fact: trust * weight for fact, weight in DEFAULT_WEIGHTS.items()}
    for fact, weight in zip(counter.get_feature_names_out().tolist(), learnt, strict=True):
        result[fact] = result.get(fact, 0) + weight
    result |= {fact: 2 * DEFAULT_WEIGHTS[fact] for fact in _FIXED}
    return {fact: round(weight, 2) for fact, weight in result.items() if abs(weight) >= 0.05}


def _examples(linker: Linker, linked: Linked, *, lower: bool) -> list[tuple[list[str], bool]]:
    text, spans = as_typed(linked, lower=lower)
    words = words_in(text)

    def label(candidate: Candidate) -> bool | None:
        """None for a part of a title, which the longer match will hide."""
        start, end = words[candidate.first].start, words[candidate.last - 1].end
        if any(start == first and end == last for first, last, _ in spans):
            return True
        return None if any(first <= start and end <= last for first, last, _ in spans) else False

    labelled = ((candidate.evidence, label(candidate)) for candidate in linker.candidates(text, words))
    return [(facts, is_title) for facts, is_title in labelled if is_title is not None]

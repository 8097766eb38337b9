"""Reviews: a predictor of stance fitted to their ratings, and each item's clearest sentences."""

import html
import re
from collections.abc import Iterator, Mapping

from corpora.catalog.item import Item, Listing, Review
from corpora.text import split_sentences
from retriever.items.stance import cues_in, predicted, with_denials
from retriever.words import forms_in

KEPT = 4  # sentences on each side

_FEWEST_RATED = 100  # on each side, to fit a predictor
_MOST_RATED = 50_000
_MOST_READ = 12  # reviews of one item
_WORDS = range(4, 31)
_BREAK = re.compile(r"<br ?/?>|(?<=[a-z][.!?])(?=[A-Z])")


def fit_stance(reviews: Mapping[str, list[Review]]) -> dict[str, float]:
    """A weight for each word: logistic regression on whether a rating is above the middle of the scale."""
    middle = _middle(reviews)
    rated = list({one: None for own in reviews.values() for one in own if one.rating not in (None, middle)})
    rated = rated[:: 1 + len(rated) // _MOST_RATED]
    labels = [(review.rating or 0) > middle for review in rated]
    if min(sum(labels), len(labels) - sum(labels)) < _FEWEST_RATED:
        return {}
    from sklearn.feature_extraction.text import CountVectorizer  # slow to import
    from sklearn.linear_model import LogisticRegression

    counter = CountVectorizer(analyzer=lambda text: list(with_denials(forms_in(text))), binary=True, min_df=5)
    counts = counter.fit_transform(review.text for review in rated)
    fitted = LogisticRegression(C=0.1, class_weight="balanced", solver="liblinear", random_state=0).fit(
        counts, labels
    )
    pairs = zip(counter.get_feature_names_out().tolist(), fitted.coef_[0].round(3).tolist(), strict=True)
    return {word: weight for word, weight in pairs if abs(weight) >= 0.05}


def with_reviews(listing: Listing, weights: Mapping[str, float]) -> Iterator[Item]:
    middle = _middle(listing.reviews)
    for item in listing.items:
        scored = {}
        for review in listing.reviews.get(item.id, [])[:_MOST_READ]:
            side = 0 if review.rating is None else review.rating - middle
            for sentence in split_sentences(_BREAK.sub("\n", html.unescape(review.text))):
                if len(forms := forms_in(sentence)) in _WORDS:
                    cues = cues_in(forms)
                    stance = predicted(forms, weights) + (0.3 * sum(cues) / len(cues) if cues else 0)
                    if stance * side > 0 or not side:
                        scored[sentence] = stance
                    elif side and not stance and not weights:  # only the rating tells
                        scored[sentence] = side / 1000
        order = sorted(scored, key=scored.__getitem__)
        item.praise = [sentence for sentence in order[::-1][:KEPT] if scored[sentence] > 0]
        item.blame = [sentence for sentence in order[:KEPT] if scored[sentence] < 0]
        yield item


def _middle(reviews: Mapping[str, list[Review]]) -> float:
    """Of the smallest usual scale that holds every rating."""
    ratings = [review.rating for own in reviews.values() for review in own if review.rating is not None]
    highest = max(ratings, default=0)
    return next((middle for top, middle in ((1, 0.5), (5, 3.0), (10, 5.5)) if highest <= top), 50.0)

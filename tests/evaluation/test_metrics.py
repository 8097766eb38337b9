import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, rankdata
from sklearn.metrics import label_ranking_average_precision_score

from retriever.evaluation.metrics import interval, summarise
from retriever.models.ranking import gold_rank


@given(st.lists(st.integers(0, 5), min_size=2, max_size=30))
def test_ties_count_against_the_gold_reply(values):
    scores = np.array(values, np.float32)
    assert gold_rank(scores[0], scores[1:]) == rankdata(-scores, method="max")[0]


def test_a_score_that_is_no_number_never_wins():
    assert gold_rank(np.nan, np.zeros(3)) == 4
    assert gold_rank(1.0, np.array([np.nan, 0])) == 2


@given(st.lists(st.lists(st.integers(0, 9), min_size=12, max_size=12), min_size=1, max_size=20))
def test_mrr_is_that_of_scikit_learn(rows):
    scores = np.array(rows, np.float32)
    figures = summarise([gold_rank(row[0], row[1:]) for row in scores], range(len(rows)))
    is_gold = np.broadcast_to(np.arange(12) == 0, scores.shape)
    assert figures["mrr"] == pytest.approx(label_ranking_average_precision_score(is_gold, scores), abs=1e-4)
    assert figures["hits@1"] <= figures["hits@5"] <= figures["hits@10"]
    assert all(low <= figures[name] <= high for name, (low, high) in figures["intervals"].items())


def test_hits_and_mrr():
    figures = summarise([1, 2, 10, None], [0, 1, 2, 3])
    assert [figures[f"hits@{k}"] for k in (1, 5, 10)] == [0.25, 0.5, 0.75]
    assert figures["mrr"] == pytest.approx(0.4)


@pytest.mark.parametrize("hits", [0, 3, 400, 500])
def test_independent_examples_get_wilsons_interval(hits):
    wanted = binomtest(hits, 500).proportion_ci(method="wilson")
    assert interval((np.arange(500) < hits) * 1.0, np.arange(500)) == pytest.approx(wanted, abs=2e-4)


def test_intervals_cover_the_truth_when_turns_succeed_together():
    rng, dialogues = np.random.default_rng(0), np.repeat(np.arange(100), 8)
    covered = 0
    for _ in range(1000):
        chances = rng.beta(1.6, 0.4, 100)  # their mean is 0.8
        low, high = interval(rng.binomial(1, chances[dialogues]) * 1.0, dialogues)
        covered += low <= 0.8 <= high
    assert 930 <= covered <= 975

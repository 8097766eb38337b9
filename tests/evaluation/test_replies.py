import math

import pytest

from corpora.example import Example
from corpora.grounds import Fact, Goal, Grounds
from retriever.evaluation.bm25 import Bm25
from retriever.evaluation.candidates import topic_candidates
from retriever.evaluation.replies import Spoken, reply_figures

GROUNDS = Grounds(goals=(Goal("问答"), Goal("电影推荐", ("星愿",)), Goal("再见")))


def example(response, path, facts=(), dialogue=0, grounds=GROUNDS):
    return Example(
        dialogue, (), ("嗯",) * (len(path) - 1), response, grounds=grounds, goal_path=path, facts=facts
    )


def test_overlap_counts_chinese_characters():
    figures = reply_figures([example("我喜欢猫狗", (0, 0), (Fact("猫", "是", "狗"),))], [Spoken("我喜欢喜")])
    assert figures["f1"] == pytest.approx(2 * 3 / 9)
    brevity = math.exp(1 - 5 / 4)
    assert figures["bleu-1"] == pytest.approx(brevity * 3 / 4)
    assert figures["bleu-2"] == pytest.approx(brevity * math.sqrt(3 / 4 * 2 / 3))
    assert (figures["distinct-1"], figures["distinct-2"], figures["knowledge_f1"]) == (0.75, 1, 0)


def test_leading_is_scored_on_the_turns_that_call_for_it():
    fact = Fact("星愿", "评分", "7")
    turns = [
        (example("是的", (0, 0)), Spoken("是", 0)),  # the user opened
        (example("看看星愿", (0, 0, 0, 1)), Spoken("看星愿", 1)),  # the bot led, and offered
        (example("看看星愿", (0, 0, 0, 1)), Spoken("好", 0)),
        (example("评分7", (0, 1, 1, 1), (fact,)), Spoken("7分", 2, fact)),  # it stayed
        (example("再见", (0, 1, 2, 2)), Spoken("还有", 1)),
    ]
    figures = reply_figures(*zip(*turns, strict=True))
    names = ("leading_success", "topic_consistency", "staying", "recommendation_success", "right_fact")
    assert [figures[name] for name in names] == [0.5, 0.5, 0, 0.5, 1]
    assert (figures["knowledge_precision"], figures["knowledge_recall"]) == (1, pytest.approx(2 / 5))


def test_same_topic_distractors_come_from_other_dialogues_on_that_topic():
    examples = [
        example(
            f"{topic} {number}",
            (0, 0),
            dialogue=2 * number + side,
            grounds=Grounds(goals=(Goal("Chat", (topic,)),)),
        )
        for number in range(6)
        for side, topic in enumerate(("cats", "dogs"))
    ]
    texts, rows = topic_candidates(examples, 7, seed=0)
    for own, drawn in zip(examples, rows, strict=True):
        assert texts[drawn[0]] == own.response and len(set(drawn)) == 7
        assert [texts[row][:4] == own.response[:4] for row in drawn] == [True] * 6 + [False]


def test_bm25_matches_unspaced_chinese():
    scores = Bm25(["我喜欢看电影", "今天天气很好", "电话没电了"]).scores_for("有什么好电影")
    assert scores.argmax() == 0

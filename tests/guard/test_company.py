from collections import Counter

import numpy as np
import pytest

from retriever import Engine, InputError, Model
from retriever.models.files import PRECISE_MODEL


def texts(engine, *history, **options):
    return [reply.text for reply in engine.reply(history, **options)]


def test_an_echo_comes_last(engine_over):
    echo, other = "So what is your favorite movie?", "That is hard to say."
    engine = engine_over(echo, other)
    assert texts(engine, "What's your favourite movie?") == [other, echo]


def test_a_near_repeat_comes_last(engine_over):
    again, other = "I really love to go hiking in the mountains.", "What else do you enjoy?"
    history = ("Any hobbies?", "I love hiking in the mountains!", "Hiking in the mountains is great.")
    engine = engine_over(again, other)
    assert texts(engine, *history) == [other, again]
    assert texts(engine, *history, guard=False) == [again, other]


def test_near_duplicates_give_way(engine_over):
    engine = engine_over(
        "I love jazz music.", "i love jazz music!!", "I really love jazz music.", "Who knows?"
    )
    replies = engine.reply(["Do you like jazz?"], k=4)
    assert replies[1].text == "Who knows?"
    assert [reply.score for reply in replies] == sorted((reply.score for reply in replies), reverse=True)
    assert len(replies) == 4


def test_a_goodbye_gets_no_life_story(starter):
    persona = ["I grew up in Portland, Maine.", "I have an orange cat named Biscuit."]
    assert "bye" in texts(starter, "Hi", "Hello!", "bye", persona=persona)[0].lower()
    assert not any(
        "Biscuit" in text or "Maine" in text for text in texts(starter, "bye", persona=persona, k=3)
    )


def test_a_sentence_beats_a_fragment(engine_over):
    engine = engine_over("Cat.", "I have a cat.")
    guarded, plain = (engine.reply(["Cat or dog?"], guard=guard) for guard in (True, False))
    assert guarded[0].text == "I have a cat."
    assert {r.text: r.score for r in plain}["Cat."] > guarded[1].score + 1


def test_draws_repeat_with_their_seed_and_follow_the_softmax(engine_over):
    engine, history = engine_over("Hello there!", "Hi, how are you?", "Good morning to you."), ["Hey!"]
    replies = engine.reply(history, guard=False)
    odds = np.exp(np.array([reply.score for reply in replies]) / 3)
    draws = [texts(engine, *history, k=1, guard=False, temperature=3, seed=seed)[0] for seed in range(600)]
    shares = [Counter(draws)[reply.text] / len(draws) for reply in replies]
    assert shares == pytest.approx(odds / odds.sum(), abs=0.06)
    assert draws[:20] == [
        texts(engine, *history, k=1, guard=False, temperature=3, seed=n)[0] for n in range(20)
    ]


def test_a_draw_is_still_true(engine_over):
    engine = engine_over("I live in Texas.", "Why do you ask?", "What about you?")
    for seed in range(20):
        options = {"persona": ["I live in Lisbon."], "temperature": 10, "seed": seed}
        assert "I live in Texas." not in texts(engine, "Where do you live?", **options)


def test_the_fallback_is_said_below_the_least_confidence(starter):
    options = {"min_confidence": 0.5, "fallback": "Pardon?", "k": 1}
    (known,), (unknown,) = (
        starter.reply([message], **options)
        for message in ("Hi, how are you?", "What is the torque spec of a head gasket?")
    )
    assert (known.source, known.confidence >= 0.5) == ("bank", True)
    assert (unknown.text, unknown.id, unknown.source) == ("Pardon?", None, "fallback")
    assert starter.reply(["What is the torque spec of a head gasket?"], min_confidence=0.5) == []


@pytest.mark.parametrize(
    "options", [{"temperature": -1}, {"temperature": float("nan")}, {"min_confidence": 50}, {"fallback": " "}]
)
def test_bad_options_are_refused(starter, options):
    with pytest.raises(InputError):
        starter.reply(["Hi"], **options)


def test_precise_scores_blend_two_models(starter_index, model):
    history, persona = ["What music do you like?"], ["I love jazz."]
    replies = Engine.load(starter_index, precise=True).reply(history, persona=persona, guard=False)
    candidates = [reply.text for reply in replies]
    apart = [one.score(history, candidates, persona=persona) for one in (model, Model.load(PRECISE_MODEL))]
    assert apart[0] != pytest.approx(apart[1], abs=0.1)
    assert [reply.score for reply in replies] == pytest.approx(np.average(apart, axis=0), abs=1e-3)
    together = Model.load(precise=True).score(history, candidates, persona=persona)
    assert together == pytest.approx(np.average(apart, axis=0), abs=1e-3)


def test_the_commands_take_the_options(cli, starter_index):
    persona = ["--persona", "I live in Ouagadougou.", "--speak-persona"]
    answer = cli("query", starter_index, "Where do you live?", *persona, "--precise", "--json").json
    assert answer["replies"][0].items() >= {"id": None, "source": "persona"}.items()
    assert "[persona]" in cli("query", starter_index, "Where do you live?", *persona).out
    floor = ["--min-confidence", 0.5, "--fallback", "Pardon?"]
    chat = cli(
        "chat",
        starter_index,
        *persona,
        *floor,
        stdin="Where do you live?\nWhat is the torque spec of a head gasket?\n",
    )
    assert chat.out.splitlines() == ["I live in Ouagadougou.", "Pardon?"]
    assert "--fallback" in cli("chat", starter_index, *floor[:2]).exit

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from retriever import InputError, Model
from retriever.models.files import DEFAULT_MODEL

HISTORY = ["Hi, how are you?", "I'm fine, thanks!", "Do you have any pets?"]
PETS = ["Yes, I have a cat.", "Yes, I have a dog.", "I drive a truck for a living."]


def test_the_shipped_model_is_small_and_has_a_card():
    assert sum(path.stat().st_size for path in DEFAULT_MODEL.rglob("*") if path.is_file()) <= 40_000_000
    assert "retriever train" in (DEFAULT_MODEL / "README.md").read_text()


@pytest.mark.parametrize(("sentence", "wanted"), [("I have a cat.", 0), ("I have a dog.", 1)])
def test_the_persona_decides(model, sentence, wanted):
    assert np.argmax(model.score(HISTORY, PETS, persona=["I like jazz.", sentence])) == wanted


def test_the_last_turn_decides(model):
    replies = ["I am a teacher.", "I am doing well, thanks.", "I live in Ohio."]
    questions = ["What do you do for work?", "How are you today?", "Where do you live?"]
    assert [np.argmax(model.score([question], replies)) for question in questions] == [0, 1, 2]


def test_typed_text_scores_as_the_corpus_text_does(model):
    def spaced(texts):
        return [re.sub(r"([,.!?])", r" \1", text.lower()) for text in texts]

    curly = [turn.replace("'", "’") for turn in HISTORY]
    typed = model.score(curly, PETS, persona=["I have a CAT."])
    assert typed == model.score(spaced(HISTORY), spaced(PETS), persona=["i have a cat ."])


def test_a_text_has_the_same_vector_alone_and_in_any_batch(model, starter_replies):
    together = model.encoder.replies(starter_replies)[0]
    backwards = model.encoder.replies(starter_replies[::-2])[0]
    alone = np.concatenate([model.encoder.replies([text])[0] for text in starter_replies[:60]])
    np.testing.assert_allclose(backwards, together[::-2], atol=1e-6, rtol=0)
    np.testing.assert_allclose(alone, together[:60], atol=1e-6, rtol=0)


def test_a_score_does_not_depend_on_the_other_candidates(model, starter_replies):
    scores = model.score(HISTORY, starter_replies, persona=["I have a cat."])
    alone = [model.score(HISTORY, [text], persona=["I have a cat."])[0] for text in starter_replies[::40]]
    assert alone == pytest.approx(scores[::40], abs=1e-4)


def test_the_export_agrees_with_torch(model, starter_replies):
    arguments = HISTORY, starter_replies[::4]
    served = model.score(*arguments, persona=["I have a cat."])
    in_torch = Model.load(float32=True).score(*arguments, persona=["I have a cat."])
    assert served != in_torch
    assert np.corrcoef(served, in_torch)[0, 1] > 0.995


def test_a_turn_encodes_only_what_is_new():
    model, encoded = Model.load(), []

    def counting(token_ids):
        encoded.extend(token_ids)
        return run(token_ids)

    run, model.encoder._run = model.encoder._run, counting
    model.read(HISTORY[:2], ["I have a cat.", "I have a cat."])
    assert len(encoded) == 3
    model.read(HISTORY, ["I have a cat."])
    assert len(encoded) == 4


def test_threads_may_share_a_model(model, starter_replies):
    shared = Model.load()
    with ThreadPoolExecutor(4) as pool:
        scores = list(pool.map(lambda turn: shared.score([turn], PETS), starter_replies[:40]))
    expected = [model.score([turn], PETS) for turn in starter_replies[:40]]
    np.testing.assert_allclose(scores, expected, atol=1e-4)


@pytest.mark.parametrize("history", [[], [""], ["word " * 200_000], ["Привет 🐈 \x00"], ["Hi."] * 500])
def test_odd_histories_are_scored(model, history):
    assert np.isfinite(model.score(history, [*PETS, ""])).all()


def test_no_candidates_give_no_scores(model):
    assert model.score(HISTORY, []) == []


@pytest.mark.parametrize(
    ("history", "persona", "message"),
    [
        ("Hello", None, r"Write history=\['Hello'\]"),
        (["Hi"], "I have a cat.", "`persona` is a list"),
        ([{"role": "user"}], None, "holds a dict"),
        (["\ud800"], None, "not valid Unicode"),
        (["Hi"], [f"I own {count} hats." for count in range(1001)], "limit of 1,000"),
    ],
)
def test_wrong_arguments_are_explained(model, history, persona, message):
    with pytest.raises(InputError, match=message):
        model.score(history, PETS, persona=persona)

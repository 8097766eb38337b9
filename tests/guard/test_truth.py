from pathlib import Path

import pytest

from retriever import InputError, Query
from retriever.guard.manner import is_dodge

OTHERS = ("Why do you ask?", "The weather is lovely today.")
FACTS = [
    (
        "I live in Lisbon.",
        "Where are you from?",
        "Lisbon is where I live.",
        "Washington, United States- you?",
    ),
    ("My name is Thandiwe.", "What's your name?", "I'm Thandiwe.", "My name is Bob."),
    ("I am 47 years old.", "How old are you?", "I'm 47.", "I am 23 years old."),
    ("I work as a farrier.", "What do you do for a living?", "I'm a farrier.", "I work as a teacher."),
    ("I have three sisters.", "Do you have any siblings?", "Yes, three sisters.", "I'm an only child."),
    ("I am a vegetarian.", "Do you eat meat?", "No, I'm a vegetarian.", "I love meat"),
]


def texts(engine, *history, **options):
    return [reply.text for reply in engine.reply(history, **options)]


@pytest.mark.parametrize(("sentence", "question", "true", "false"), FACTS)
def test_the_fact_is_given_if_the_bank_has_it_and_never_a_false_one(
    engine_over, sentence, question, true, false
):
    persona = [sentence, "I play the cello."]
    replies = texts(engine := engine_over(false, true, *OTHERS), question, persona=persona)
    assert replies[0] == true
    assert false not in replies
    engine.remove(texts=[true])
    assert texts(engine, question, persona=persona, k=1) == ["Why do you ask?"]
    assert false in texts(engine, question, persona=persona, guard=False)


def test_an_unasked_contradiction_is_left_out(engine_over):
    engine = engine_over("I love steak, I eat meat every day.", "That sounds like a fun evening.")
    message = "We had a barbecue last night."
    assert len(texts(engine, message)) == 2
    assert texts(engine, message, persona=["I am a vegetarian."]) == ["That sounds like a fun evening."]


def test_what_was_said_long_ago_still_counts(engine_over):
    engine = engine_over("I don't have any pets.", *OTHERS)
    history = [
        "Hi!",
        "I have two dogs.",
        *[f"It rained on day {number}." for number in range(30)],
        "Got any pets?",
    ]
    assert "I don't have any pets." not in texts(engine, *history)
    assert "I don't have any pets." in texts(engine, *history[2:])


def test_an_index_with_another_model_is_guarded_too(engine_over):
    model = Path(__file__).parents[1] / "stored" / "index-3"
    engine = engine_over("I live in Texas.", "I live in Lisbon.", *OTHERS, model=model)
    replies = texts(engine, "Where do you live?", persona=["I live in Lisbon."])
    assert replies[0] == "I live in Lisbon."
    assert "I live in Texas." not in replies


def test_the_persona_is_spoken_only_when_allowed_and_asked(starter, starter_replies):
    persona = ["I live in Ouagadougou.", "I work as a glassblower."]
    assert set(texts(starter, "Where do you live?", persona=persona, k=50)) <= set(starter_replies)
    query = Query(["Where do you live?"], persona=persona, speak_persona=True, explain=True)
    (answer,) = starter.answer([query])
    first, second, *_ = answer.replies
    assert (first.text, first.id, first.source, answer.drew_on[0]) == (
        persona[0],
        None,
        "persona",
        persona[0],
    )
    assert second.source == "bank"
    for message in ("Hello!", "I had a long day at work.", "How are you?", "I live in Paris."):
        assert set(texts(starter, message, persona=persona, speak_persona=True)) <= set(starter_replies)


@pytest.mark.parametrize(
    ("question", "sentence"),
    [
        ("Where do you live?", "I live at 12 Baker Street."),
        ("Where do you live?", "I live in fucking Ohio."),
        ("Where do you live?", "She lives in Lisbon."),
    ],
)
def test_an_unfit_or_third_person_sentence_is_not_spoken(starter, question, sentence):
    assert sentence not in texts(starter, question, persona=[sentence], speak_persona=True)


def test_speaking_needs_the_guard(starter):
    with pytest.raises(InputError, match="guard"):
        starter.reply(["Hi"], speak_persona=True, guard=False)


def test_a_long_persona_keeps_its_facts(starter):
    persona = [f"I once counted {number} clouds." for number in range(999)] + ["I work as a glassblower."]
    assert texts(starter, "What's your job?", persona=persona, speak_persona=True, k=1) == persona[-1:]


@pytest.mark.parametrize(
    ("reply", "dodges"),
    [
        ("Why do you ask?", True),
        ("Good question! What about you?", True),
        ("haha, where do you live?", True),
        ("Washington, United States- you?", False),
        ("Do you live in Ohio too?", False),
        ("No. You?", False),
        ("Would you like to see my farm?", False),
    ],
)
def test_a_dodge_claims_nothing(reply, dodges):
    assert is_dodge(reply) == dodges

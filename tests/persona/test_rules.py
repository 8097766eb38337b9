import polars as pl
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from persona import rules, tagger
from persona.sample import sample_sentences

ENGLISH = spacy.blank("en")


@pytest.fixture(scope="module")
def by_spacy():
    nlp = spacy.load("en_core_web_sm", disable=["parser", "ner"])

    def passes(doc):
        tags = {word.pos_ for word in doc}
        has_parts = tags & {"VERB", "AUX"} and tags & {"NOUN", "PROPN", "PRON", "ADJ"}
        return 4 <= len(doc) <= 20 and {"i", "my"} & {word.lower_ for word in doc} and has_parts

    return lambda sentences: {doc.text for doc in nlp.pipe(sentences) if passes(doc)}


def passing(sentences):
    return set(rules.passing(pl.DataFrame({"sentence": sentences}))["sentence"])


def test_each_rule_at_its_edge(by_spacy):
    good = [
        "I like cats.",
        "I’m a nurse",
        "im a nurse",
        "My dog devours socks.",
        "I like" + " big" * 16 + " cats.",
    ]
    bad = [
        "I like cats",
        "I like" + " big" * 17 + " cats.",
        "She likes big cats.",
        "Oh my, my poor cat!",
        "A.I. is very big.",
    ]
    assert passing(good + bad) == set(good) == by_spacy(good + bad)


@given(st.lists(st.sampled_from("I my She Myra cats big have don't I'm it's , ! ?".split()), max_size=24))
def test_length_and_person_are_counted_as_spacy_does(words):
    tokens = [token.lower_ for token in ENGLISH(" ".join(words))]
    passes = len(rules.in_first_person(pl.DataFrame({"sentence": [" ".join(words)]})))
    assert passes == (4 <= len(tokens) <= 20 and bool({"i", "my"} & set(tokens)))


def test_only_unsettled_sentences_reach_the_tagger(monkeypatch):
    asked = []
    monkeypatch.setattr(
        rules, "tagged", lambda sentences: asked.extend(sentences) or tagger.tagged(sentences)
    )
    passing(["I have a cat.", "I love my job.", "My dog devours socks.", "She likes big cats."])
    assert asked == ["My dog devours socks."]


def test_the_rules_agree_with_spacy_on_real_comments(data, by_spacy):
    sentences = sample_sentences([data / "formats/reddit/RC_2006-01.bz2"], 3000)["sentence"].to_list()
    ours, reference = passing(sentences), by_spacy(sentences)
    assert len(ours & reference) >= 0.97 * max(len(ours), len(reference), 200)


def test_a_missing_model_names_the_command_before_any_work(monkeypatch, dump, cli, tmp_path):
    monkeypatch.setattr(tagger, "MODEL", "en_core_web_absent")
    assert "python -m spacy download en_core_web_absent" in cli("mine", dump, "-o", tmp_path / "c").exit
    assert not (tmp_path / "c").exists()
    assert not cli("mine", dump, "-o", tmp_path / "c", "--strategy", "random-from-user").exit

import numpy as np
import polars as pl
import pytest

from persona.classifier import Classifier
from persona.settings import Settings


@pytest.fixture(scope="module")
def score():
    classifier = Classifier.load(Settings.classifier)
    return lambda *sentences: classifier.score(pl.Series(sentences, dtype=pl.String)).to_list()


def test_facts_score_above_remarks(score):
    facts = score("I have two dogs.", "My favorite food is pizza.", "I work as a nurse.")
    remarks = score("I think that's what he meant.", "I'm not sure about this one.", "Thanks, I will try it!")
    assert min(facts) > 0.5 > Settings.threshold > max(remarks)


@pytest.mark.parametrize(
    "spellings",
    [
        (
            "I don't eat meat.",
            "i do not eat meat .",
            "i don t eat meat.",
            "I DONT  EAT MEAT",
            "I don’t eat meat!",
        ),
        ("I'm 23, and I can't swim.", "i am 23 , and i cannot swim .", "i m 23 and i can t swim"),
    ],
)
def test_case_spacing_and_contractions_change_no_score(score, spellings):
    assert len(set(score(*spellings))) == 1


def test_a_score_does_not_depend_on_its_neighbours(score):
    sentences = ["I have a cat.", "...", "", "My cat has me."]
    assert score(*sentences) == [score(sentence)[0] for sentence in sentences]
    assert np.isfinite(score(*sentences)).all()
    assert score() == []


def test_a_retrained_classifier_steers_mining(dump, write, cli, tmp_path):
    wanted = [
        f"My {pet} is {age} {unit}."
        for pet in ("cat", "dog", "horse", "parrot", "rabbit", "goat")
        for age in ("one", "two", "six", "ten", "old")
        for unit in ("now", "today")
    ]
    classifier, corpus = tmp_path / "classifier", tmp_path / "corpus"
    info = cli(
        "classifier", write("facts.txt", "\n".join(wanted)), "--reddit", dump, "-o", classifier, "--json"
    ).json
    assert info["persona_sentences"] == 60
    cli("mine", dump, "-o", corpus, "--classifier", classifier, "--max-sentences", 1, "--threshold", 0)
    assert pl.read_parquet(corpus / "personas.parquet")["sentence"].str.starts_with("My ").all()
    assert (
        "at least 50"
        in cli("classifier", write("few.txt", "I am.\n"), "--reddit", dump, "-o", classifier).exit
    )

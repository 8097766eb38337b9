"""What released versions wrote keeps opening.

0.1.0 wrote `corpus-1` and `model-1`, 0.2.0 `index-2`, 0.3.0 `corpus-2` and `index-3`, and 0.5.0 `corpus-3`,
`index-4`, `recommender-1` and the default model.
"""

import shutil
from pathlib import Path

import polars as pl
import pytest

from corpora import artifacts
from corpora.example import Example
from corpora.examples import read_examples
from corpora.personas import read_persona
from corpora.schema import SCHEMA
from corpora.sources import read_turns
from retriever import Engine, Recommender
from retriever.engine.build import build_index

CORPUS = Path(__file__).parent / "corpus-1"
INDEX = Path(__file__).parent / "index-2"


def test_a_corpus_of_format_1_opens_whole():
    assert artifacts.open_artifact(CORPUS).version == 1
    turns = pl.concat(read_turns([CORPUS]))
    assert turns.schema == SCHEMA
    assert turns.select("text", "id", "metadata").row(-1) == (
        "Hello, stranger.",
        "007",
        '{"character":"Innkeeper"}',
    )
    assert read_examples([CORPUS], purpose="eval") == [
        Example(0, ("I have a cat.",), ("Hi!", "Hello.", "Any pets?"), "One cat.", ("One cat.", "No."))
    ]


def test_a_corpus_of_format_1_is_replaced_in_place(cli, tmp_path):
    corpus = shutil.copytree(CORPUS, tmp_path / "corpus")
    assert cli("ingest", corpus, "-o", corpus, "--json").json["turns"] == 5


def test_a_model_of_format_1_answers(tmp_path, write):
    model = CORPUS.with_name("model-1")
    assert artifacts.open_artifact(model).version == 1
    build_index(
        [write("bank.txt", "I like cat!\nI like dog!\nI like golf!\n")], tmp_path / "index", model=model
    )
    for pet in ("cat", "dog"):
        replies = Engine.load(tmp_path / "index").reply(
            ["Which pet do you like?"], persona=[f"My pet is {pet}.", "My sport is golf."], guard=False
        )
        assert replies[0].text == f"I like {pet}!"


def test_a_corpus_of_format_3_opens_with_its_items():
    corpus = CORPUS.with_name("corpus-3")
    assert artifacts.open_artifact(corpus).version == 3
    turns = pl.concat(read_turns([corpus]))
    assert turns.schema == SCHEMA and len(turns) == 24
    assert turns.select("text", "items").row(1) == ("I like Green Tea!", [{"id": "t1", "name": ""}])


def test_an_index_of_format_4_recommends_and_takes_facts(tmp_path):
    engine = Engine.load(shutil.copytree(INDEX.with_name("index-4"), tmp_path / "index"))
    assert engine.bank.index.version == 4
    offer = engine.reply(["Anything?"], recommend=True, where={"price": {"max": 4}})[0]
    assert offer.text == "Try “Green Tea”."
    engine.add(["{subject}: {object}."])
    reply = engine.reply(
        ["What is the size of Mars?"], knowledge=[("Mars", "size", "small")], recommend=False
    )[0]
    assert reply.text == "Mars: small."


def test_a_recommender_of_format_1_ranks_with_its_head():
    recommender = Recommender.load(CORPUS.with_name("recommender-1"))
    assert recommender.artifact.version == 1 and recommender.head
    assert {item.id for item in recommender.recommend(["I liked Dark Ale."])} == {"t1", "t3"}


def drinks(index, **options):
    return Engine.load(index).reply(
        ["Which drink do you like?"], persona=["My drink is tea."], guard=False, **options
    )


def test_an_index_of_format_2_answers_as_it_did_and_takes_filters():
    """Format 1 has the same files."""
    assert artifacts.open_artifact(INDEX).version == 2
    assert {reply.id: reply.score for reply in drinks(INDEX)} == pytest.approx(
        {"007": 12.72, "196796b1a5625c35": -2.34, "9": -9.67}, abs=0.05
    )
    assert [reply.text for reply in drinks(INDEX, character="priest")] == ["I like tea!", "I like cat!"]


def test_an_index_of_format_2_takes_changes(tmp_path):
    index = shutil.copytree(INDEX, tmp_path / "index")
    Engine.load(index).add([{"id": "10", "text": "I like dog!"}])
    Engine.load(index).remove(["196796b1a5625c35"])
    assert {reply.id for reply in drinks(index)} == {"007", "9", "10"}
    assert artifacts.open_artifact(index).version == artifacts.FORMAT_VERSIONS["index"]


def test_an_index_of_format_3_answers_takes_changes_and_has_no_templates(tmp_path):
    engine = Engine.load(shutil.copytree(INDEX.with_name("index-3"), tmp_path / "index"))
    assert engine.bank.index.version == 3 and engine.characters["Guard"] == ["I guard the gate."]
    assert engine.reply(["What is there to drink?"])[0].id == "ale"
    engine.remove(["halt"])
    assert [reply.text for reply in engine.reply(["Hi"], character="Guard")] == [
        "Write your {item} on this form."
    ]


def test_a_mined_corpus_of_format_2_opens_whole_and_takes_an_erasure(cli, tmp_path):
    corpus = shutil.copytree(CORPUS.with_name("corpus-2"), tmp_path / "corpus")
    assert artifacts.open_artifact(corpus).version == 2
    turns = pl.concat(read_turns([corpus]))
    assert turns.schema == SCHEMA and len(turns) == 9
    assert read_persona(corpus, "e8f5e379d022d6ef") == ["I like to play chess a lot."]
    assert cli("mine", corpus, "-o", tmp_path / "again", "--json").json["turns"] == 9
    assert not cli("erase", corpus, "bob").exit
    assert len(pl.concat(read_turns([corpus]))) == 6

"""What released versions wrote keeps opening.

0.1.0 wrote `corpus-1` and the `--precise` model, 0.2.0 `index-2`, and 0.3.0 `corpus-2` and `index-3`.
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
from retriever import Engine
from retriever.engine.build import build_index
from retriever.models.files import PRECISE_MODEL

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


def test_a_model_of_format_1_answers(tmp_path):
    assert artifacts.open_artifact(PRECISE_MODEL).version == 1
    build_index([CORPUS], tmp_path, model=PRECISE_MODEL)
    assert Engine.load(tmp_path).reply(["Any pets?"], persona=["I have a cat."])[0].text == "One cat."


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
    assert artifacts.open_artifact(index).version == 4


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

"""What released versions wrote keeps opening. `corpus-1` was written by 0.1.0, as was the shipped model."""

import shutil
from pathlib import Path

import polars as pl

from corpora import artifacts
from corpora.example import Example
from corpora.examples import read_examples
from corpora.schema import SCHEMA
from corpora.sources import read_turns
from retriever import Engine
from retriever.engine.build import build_index

CORPUS = Path(__file__).parent / "corpus-1"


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


def test_a_model_and_an_index_of_format_1_answer(model, tmp_path, monkeypatch):
    """An index's files are the same in both formats, and it carries the model's."""
    assert model.artifact.version == 1
    with monkeypatch.context() as patch:
        patch.setattr(artifacts, "FORMAT_VERSION", 1)
        build_index([CORPUS], tmp_path)
    assert Engine.load(tmp_path).reply(["Any pets?"], persona=["I have a cat."])[0].text == "One cat."

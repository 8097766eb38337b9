from pathlib import Path

import pytest

from corpora.catalog.tables import read_triples
from retriever import Engine
from retriever.engine.build import build_index
from retriever.models.files import STARTER_REPLIES


@pytest.fixture(scope="session")
def facts_file():
    return Path(__file__).parents[2] / "examples/restaurants/facts.csv"


@pytest.fixture(scope="session")
def facts(facts_file):
    return read_triples(facts_file)


@pytest.fixture(scope="session")
def guide_index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guide")
    build_index([STARTER_REPLIES], folder, frames=True)
    return folder


@pytest.fixture(scope="session")
def guide(guide_index):
    return Engine.load(guide_index)


@pytest.fixture
def engine_of(write, tmp_path):
    def engine_of(rows, **options):
        rows = [{"text": row} if isinstance(row, str) else row for row in rows]
        build_index([write("bank.jsonl", rows)], tmp_path / "index", screen=False, **options)
        return Engine.load(tmp_path / "index")

    return engine_of


@pytest.fixture(scope="session")
def talk():
    """The reply to each message, in one conversation."""

    def talk(engine, *messages, **options):
        history, replies = [], []
        for message in messages:
            replies.append(engine.reply([*history, message], k=1, **options)[0])
            history += [message, replies[-1].text]
        return replies

    return talk

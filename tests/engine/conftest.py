import pytest

from retriever import Engine
from retriever.engine.build import build_index


@pytest.fixture
def engine_of(write, tmp_path):
    def engine_of(name, content, **options):
        build_index([write(name, content)], tmp_path / "index", **options)
        return Engine.load(tmp_path / "index")

    return engine_of


@pytest.fixture(scope="session")
def town(town_index):
    return Engine.load(town_index)

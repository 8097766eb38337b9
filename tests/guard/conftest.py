import pytest

from retriever import Engine
from retriever.engine.build import build_index


@pytest.fixture
def engine_over(write, tmp_path):
    def engine_over(*lines, **options):
        build_index([write("bank.txt", "\n".join(lines))], tmp_path / "index", **options)
        return Engine.load(tmp_path / "index")

    return engine_over


@pytest.fixture(scope="session")
def starter(starter_index):
    return Engine.load(starter_index)

import io
import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from retriever.cli import main
from retriever.models.files import STARTER_REPLIES

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data() -> Path:
    """The folder of real data sets."""
    if not os.environ.get("RETRIEVER_DATA"):
        pytest.skip("needs the real data sets: set RETRIEVER_DATA to their folder")
    return Path(os.environ["RETRIEVER_DATA"]).resolve()


@pytest.fixture
def write(tmp_path):
    """Write text, bytes, or a list of objects as JSON Lines, and return the path."""

    def write(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def model():
    from retriever import Model

    return Model.load()


@pytest.fixture(scope="session")
def starter_replies():
    return STARTER_REPLIES.read_text(encoding="utf-8").splitlines()


@pytest.fixture(scope="session")
def starter_index(tmp_path_factory):
    from retriever.engine.build import build_index

    folder = tmp_path_factory.mktemp("starter")
    build_index([STARTER_REPLIES], folder)
    return folder


class Result(NamedTuple):
    exit: int | str | None  # a message is a failure, which Python prints on stderr
    out: str
    err: str

    @property
    def json(self):
        assert not self.exit, self
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run `retriever` in this process."""

    def cli(*arguments, stdin=""):
        monkeypatch.setattr(sys, "argv", ["retriever", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(stdin))
        with pytest.raises(SystemExit) as stopped:
            main()
        return Result(stopped.value.code, *capsys.readouterr())

    return cli

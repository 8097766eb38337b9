import polars as pl
import pytest

from corpora.ingest import ingest
from corpora.reddit.build import Options
from corpora.sources import read_turns


@pytest.fixture(scope="session")
def turns():
    return lambda *paths: pl.concat(read_turns(paths))


@pytest.fixture
def ingested(tmp_path, turns):
    """What the manifest records of some files, and their turns."""

    def ingested(*paths, format=None, **options):
        info = ingest(paths, tmp_path / "corpus", format=format, options=Options(**options))
        return info, turns(tmp_path / "corpus")

    return ingested


@pytest.fixture(scope="session")
def stored_text():
    """All that a folder holds, with its Parquet and Arrow files unpacked."""

    def unpacked(path):
        content = path.read_bytes()
        for magic, read in ((b"PAR1", pl.read_parquet), (b"ARROW1", pl.read_ipc)):
            if content.startswith(magic):
                return read(content).write_json()
        return content.decode()

    return lambda folder: " ".join(
        f"{path.relative_to(folder)} {unpacked(path)}" for path in folder.rglob("*") if path.is_file()
    ).lower()

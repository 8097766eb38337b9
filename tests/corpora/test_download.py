import hashlib
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from corpora import download as downloads
from corpora.download import Archive, download
from corpora.errors import InputError


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Serve a small archive on 127.0.0.1 as the only data set, "tiny"."""
    inner = tmp_path / "content" / "inner"
    inner.mkdir(parents=True)
    for name in ("train.txt", "valid.txt", "._train.txt"):
        (inner / name).write_text(f"in {name}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def publish(kind="gztar", sha256=None):
        path = tmp_path / shutil.make_archive(str(tmp_path / "tiny"), kind, inner.parent)
        url = f"http://127.0.0.1:{server.server_port}/{path.name}"
        archive = Archive(url, sha256 or hashlib.sha256(path.read_bytes()).hexdigest())
        monkeypatch.setattr(downloads, "DATASETS", {"tiny": archive})
        return path

    yield publish
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("kind", ["gztar", "zip"])
def test_files_land_directly_in_the_folder_and_are_fetched_once(publish, tmp_path, capsys, kind):
    served, folder = publish(kind), tmp_path / "data"
    paths = download("tiny", folder)
    assert paths == [folder / "train.txt", folder / "valid.txt"]
    assert {path.name for path in folder.iterdir()} == {"train.txt", "valid.txt", served.name}
    output = capsys.readouterr()
    assert output.out == ""
    assert "100%" in output.err

    served.unlink()
    paths[0].unlink()
    assert download("tiny", folder) == paths
    assert paths[0].read_text() == "in train.txt"


def test_a_wrong_checksum_keeps_nothing(publish, tmp_path):
    publish(sha256="0" * 64)
    with pytest.raises(InputError, match="does not match its SHA-256"):
        download("tiny", tmp_path / "data")
    assert list((tmp_path / "data").iterdir()) == []


def test_a_failed_request_gives_the_address(publish, tmp_path):
    publish().unlink()
    with pytest.raises(InputError, match=r"Can't download http://127.0.0.1.*404"):
        download("tiny", tmp_path / "data")


def test_bad_arguments(publish, tmp_path):
    file = publish()
    with pytest.raises(InputError, match="Choose one of tiny"):
        download("other", tmp_path)
    with pytest.raises(InputError, match="Choose another folder"):
        download("tiny", file)

import io
import json
import os
import random
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from retriever.cli import main
from retriever.models.files import DEMO_CATALOG, STARTER_REPLIES

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.register_profile("long", deadline=None, max_examples=1000, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("needs a CUDA device")


@pytest.fixture(params=["stand-in", pytest.param("real", marks=pytest.mark.gpu)])
def gpu(request, monkeypatch):
    """The stand-in takes every path of `--device cuda`, with torch's CPU as the device."""
    if request.param == "stand-in":
        torch = pytest.importorskip("torch")
        monkeypatch.setattr("indexes.device.require_gpu", lambda: torch.device("cpu"))
    return request.param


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


@pytest.fixture(scope="session", autouse=True)
def key_file(tmp_path_factory):
    """Tests neither read nor make the developer's own key."""
    path = tmp_path_factory.mktemp("config") / "author.key"
    path.write_text("a key that is only for tests")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RETRIEVER_KEY_FILE", str(path))
        yield path


@pytest.fixture(scope="session")
def comment():
    """A record as a dump holds it."""

    def comment(id, body="Hello there.", *, parent=None, thread="p", author="ann", **others):
        links = {"link_id": f"t3_{thread}", "parent_id": f"t1_{parent}" if parent else f"t3_{thread}"}
        return {"id": id, **links, "author": author, "body": body, "subreddit": "Pets", **others}

    return comment


@pytest.fixture(scope="session")
def dump(tmp_path_factory, comment):
    """300 threads in which 30 authors speak of their own hobby and pet, in many wordings."""
    rng = random.Random(0)
    hobbies, pets = (
        ["chess", "golf", "tennis", "guitar", "piano", "soccer"],
        ["cat", "dog", "parrot", "horse", "rabbit"],
    )
    remarks = ["That sounds about right to me.", "Who would have thought so?", "Nice one, really nice one."]
    records = []
    for thread in range(300):
        name, forum = f"p{thread}", ("Pets", "Hobbies")[thread % 2]
        title = f"What do you all do on day {thread}?"
        records.append({"id": name, "author": "host", "title": title, "selftext": "", "subreddit": forum})
        for turn in range(6):
            author = rng.randrange(30)
            hobby, pet, number = hobbies[author % 6], pets[author % 5], rng.randrange(40)
            fact = rng.choice([f"I play {hobby} at {number}.", f"My {pet} is {number}.", f"I love my {pet}."])
            parent = f"c{thread}x{rng.randrange(turn)}" if turn % 3 else None
            details = {"parent": parent, "thread": name, "author": f"Person{author}", "subreddit": forum}
            records.append(comment(f"c{thread}x{turn}", f"{fact} {rng.choice(remarks)}", **details))
    rng.shuffle(records)
    path = tmp_path_factory.mktemp("dump") / "RC_2020-01.ndjson"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture(scope="session")
def mined(tmp_path_factory, dump, key_file):
    from persona.mine import mine

    folder = tmp_path_factory.mktemp("mined")
    mine([dump], folder)
    return folder


@pytest.fixture(scope="session")
def fantasy():
    return Path(__file__).parents[1] / "examples" / "fantasy"


@pytest.fixture(scope="session")
def town_index(tmp_path_factory, fantasy):
    """The fantasy bank with its characters. Copy it before changing it."""
    from retriever.engine.build import build_index

    folder = tmp_path_factory.mktemp("town")
    build_index([fantasy / "lines.csv"], folder, personas=fantasy / "personas.csv")
    return folder


@pytest.fixture
def town_copy(town_index, tmp_path):
    return shutil.copytree(town_index, tmp_path / "town")


@pytest.fixture(scope="session")
def shop_index(tmp_path_factory):
    """The example bookshop, with the shipped lines. Copy it before changing it."""
    from retriever.engine.build import build_index

    folder = tmp_path_factory.mktemp("shop")
    build_index([], folder, catalog=DEMO_CATALOG)
    return folder


@pytest.fixture
def shop_copy(shop_index, tmp_path):
    return shutil.copytree(shop_index, tmp_path / "shop")


@pytest.fixture
def cluster(monkeypatch, tmp_path_factory):
    """Ray, with two nodes of one core on this machine."""
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # keeps Ray on the loopback address
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    # Without this file, Ray asks the clouds' metadata servers where it runs.
    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    monkeypatch.setenv("HOME", str(home))
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "object_store_memory": 80 << 20, "node_ip_address": "127.0.0.1"}
    cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    try:
        cluster.add_node(**node)
        yield cluster
    finally:
        cluster.shutdown()

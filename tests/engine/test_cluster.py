import time
from concurrent.futures import ThreadPoolExecutor

from corpora.artifacts import open_artifact
from retriever.engine import part_writer
from retriever.engine.build import build_index
from retriever.models.files import STARTER_REPLIES


def test_a_build_on_ray_outlives_a_node_and_gives_the_same_index(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(part_writer, "_AT_ONCE", 32)

    def shards_done():
        return len(list(tmp_path.glob(".retriever-resume/*/shards/*.json")))

    def kill_a_node():
        deadline = time.monotonic() + 120
        while shards_done() < 6 and time.monotonic() < deadline:
            time.sleep(0.005)
        done = shards_done()
        cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)
        return done

    with ThreadPoolExecutor(1) as pool:
        killed_at = pool.submit(kill_a_node)
        replies = build_index([STARTER_REPLIES], tmp_path, ray=cluster.address)["replies"]
    assert 6 <= killed_at.result() < replies / 32 - 4
    assert not (tmp_path / ".retriever-resume").exists()

    spread = open_artifact(tmp_path).checksum
    build_index([STARTER_REPLIES], tmp_path)
    assert open_artifact(tmp_path).checksum == spread

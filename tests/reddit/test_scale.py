import gzip
import os
import signal
import subprocess
import sys
import time

import numpy as np
import polars as pl
import pytest

from corpora import shuffle
from corpora.artifacts import open_artifact
from corpora.errors import InputError
from corpora.job import Job
from corpora.reddit import build, files, reading
from corpora.reddit.build import Options
from corpora.workers import open_workers
from persona.mine import mine


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(shuffle, "PARTITION_ROWS", 300)
    monkeypatch.setattr(files, "BLOCK_BYTES", 40_000)


@pytest.fixture
def same_as_mined(mined, turns):
    def check(folder):
        assert turns(folder).equals(turns(mined))
        assert pl.read_parquet(folder / "personas.parquet").equals(
            pl.read_parquet(mined / "personas.parquet")
        )
        assert open_artifact(folder).info == open_artifact(mined).info

    return check


def test_a_shuffle_bounds_its_partitions_and_keeps_each_key_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(shuffle, "PARTITION_ROWS", 100)
    keys = np.random.default_rng(0).integers(0, 2**58, 600, np.uint64).repeat(3)  # two buckets hold them all
    rows = pl.DataFrame({"key": np.concatenate([keys, np.full(150, 2**63, np.uint64)])}).sample(
        fraction=1, shuffle=True, seed=0
    )
    rows = rows.with_row_index()
    with open_workers(1, None) as workers:
        job = Job(tmp_path, workers)
        spools = [
            shuffle.Spool.of(*done) for done in job.run("spool", shuffle.write_spool, rows.iter_slices(90))
        ]
        parts = [partition.read() for partition in shuffle.partitions(job, "sort", spools)]
    assert max(map(len, parts[:-1])) <= 100
    assert len(parts[-1]) == 150  # one key
    assert sum(part["key"].n_unique() for part in parts) == 601
    assert pl.concat(part.sort("key", maintain_order=True) for part in parts).equals(
        rows.sort("key", "index")
    )


@pytest.mark.parametrize("workers", [1, 2])
def test_partitions_and_workers_change_nothing(workers, dump, tmp_path, small_parts, same_as_mined):
    mine([dump], tmp_path, options=Options(workers=workers))
    assert len(open_artifact(tmp_path).files) > 7
    same_as_mined(tmp_path)


def test_an_interrupted_run_redoes_only_what_was_left(
    dump, tmp_path, small_parts, monkeypatch, same_as_mined
):
    paired, pair = [], build.to_turns

    def pair_until_stopped(comments, split):
        paired.append(comments["post"][0])
        if len(paired) == 4:
            raise KeyboardInterrupt
        return pair(comments, split)

    monkeypatch.setattr(build, "to_turns", pair_until_stopped)
    with pytest.raises(KeyboardInterrupt):
        mine([dump], tmp_path)
    monkeypatch.setattr("corpora.reddit.reading.parse", None)
    mine([dump], tmp_path)
    assert len(paired) == len(set(paired)) + 1
    same_as_mined(tmp_path)
    assert not (tmp_path / ".retriever-resume").exists()


def test_replacing_a_damaged_dump_keeps_the_work_on_the_others(
    dump, write, tmp_path, small_parts, monkeypatch
):
    second = gzip.compress(dump.read_bytes() * 4)  # long enough for its start to look whole
    with pytest.raises(InputError, match="cut off"):
        mine([dump, write("RC.gz", second[:-20])], tmp_path / "corpus")
    parsed, parse = [], reading.parse
    monkeypatch.setattr(reading, "parse", lambda block: parsed.extend(block.numbers) or parse(block))
    assert mine([dump, write("RC.gz", second)], tmp_path / "corpus")["reddit"]["read"] == 5 * 2100
    assert len(parsed) == 4 * 2100


def test_a_killed_command_resumes(dump, tmp_path, cli, same_as_mined):
    command = [sys.executable, "-m", "retriever", "mine", dump, "-o", tmp_path, "--workers", "2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while not any(tmp_path.glob(".retriever-resume/*/*/reading*/total.json")) and process.poll() is None:
            time.sleep(0.002)
        process.kill()
        assert not process.stdout.read()  # which also waits for the workers to end
    assert process.returncode == -signal.SIGKILL
    assert "Resuming" in cli("mine", dump, "-o", tmp_path).err
    same_as_mined(tmp_path)


def test_two_ray_nodes_give_the_same_corpus(dump, tmp_path, small_parts, same_as_mined, cluster):
    with open_workers(None, cluster.address) as workers:
        nodes = {workers.submit(lambda: os.environ["RAY_RAYLET_PID"]).result() for _ in range(8)}
    assert len(nodes) == 2
    mine([dump], tmp_path, options=Options(ray=cluster.address))
    same_as_mined(tmp_path)

"""A bank that changes: the time of a change, recall as it grows, long load, kills and a full disk."""

import json
import os
import random
import shutil
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import typer
import xxhash
from xopen import xopen

from benchmarks import load
from benchmarks.common import REPLIES, TRAIN, Data, report, retriever_command, run_retriever, valid_examples
from benchmarks.recall import recall_at_10
from corpora.artifacts import MANIFEST, commit_stamp
from corpora.examples import read_examples
from retriever import Engine

MILLION = Path("runs/million")
STEP = 1000

app = typer.Typer()


@contextmanager
def scratch_copy(index: Path) -> Iterator[Path]:
    """An index's files never change, so links will do."""
    with TemporaryDirectory(dir=index.parent) as folder:
        yield Path(shutil.copytree(index, Path(folder, "index"), copy_function=os.link))


def small_talk(data: Data) -> list[str]:
    """Training replies: unlike most of the million, and the very ones that the queries look for."""
    return list(dict.fromkeys(example.response for example in read_examples([data / TRAIN], purpose="train")))


def write_bank(path: Path, texts: list[str], prefix: str) -> Path:
    path.write_text(
        "".join(json.dumps({"id": f"{prefix}-{n}", "text": text}) + "\n" for n, text in enumerate(texts))
    )
    return path


@app.command()
def changes(data: Data, index: Path = MILLION, adds: int = 25) -> None:
    """Whole commands."""
    texts = small_talk(data)
    with scratch_copy(index) as copy:
        banks = [
            write_bank(copy.parent / f"{n}.jsonl", texts[n * STEP :][:STEP], str(n)) for n in range(adds)
        ]
        seconds = [round(run_retriever("add", copy, bank).seconds, 2) for bank in banks]
        report(
            "add 1,000", first=seconds[0], median=statistics.median(seconds), most=max(seconds), all=seconds
        )
        report("remove 1,000 added", seconds=run_retriever("remove", copy, "--file", banks[-1]).seconds)
        first, second = (Engine.load(copy).bank.text(row) for row in (0, 1))
        report(
            "remove one of the million, by text",
            seconds=run_retriever("remove", copy, "--text", first).seconds,
        )
        part = Engine.load(copy).bank.parts[0]
        removal = run_retriever("remove", copy, part.id_and_metadata(0, second)[0])
        report("remove one of the million, by hash", seconds=removal.seconds, peak_mb=removal.peak_mb)
        report("compact", seconds=run_retriever("compact", copy).seconds)


@app.command()
def growth(data: Data, start: int = 25_000, steps: int = 18) -> None:
    """To ten times the size, with small talk mixed into what is added; then with filters."""
    valid, talk, step = valid_examples(data)[::26], small_talk(data), 9 * start // steps
    with xopen(data / REPLIES, encoding="utf-8") as file:
        general = [line.rstrip("\n") for line in islice(file, 10 * start)]
    with TemporaryDirectory() as folder:
        index, bank, rows = Path(folder, "index"), Path(folder, "bank.jsonl"), count()

        def write(**texts: list[str]) -> Path:
            records = (
                {
                    "text": text,
                    "source": source,
                    "half": (row := next(rows)) % 2,
                    "tenth": row % 10,
                    "rare": row % 1000,
                }
                for source, own in texts.items()
                for text in own
            )
            bank.write_text("".join(json.dumps(record) + "\n" for record in records))
            return bank

        run_retriever("index", write(general=general[:start]), "-o", index)
        engine, talked = Engine.load(index), step // 5
        for number in range(steps + 1):
            if number % (steps // 3) == 0:
                sizes = list(map(len, engine.bank.parts))
                report("growth", replies=len(engine), segments=sizes, **recall_at_10(engine, valid))
            if number < steps:
                more = general[start + number * step :][: step - talked]
                run_retriever("add", index, write(general=more, talk=talk[number * talked :][:talked]))
        for where in ({"source": "general"}, {"half": 0}, {"tenth": [0, 1]}, {"rare": 7}):
            report("filtered", where=where, **recall_at_10(engine, valid, where))


@app.command()
def soak(data: Data, index: Path = MILLION, minutes: float = 10) -> None:
    """Replies are added and removed by turns, and so are the best replies of the million itself."""
    valid, texts = valid_examples(data), small_talk(data)
    removed_at: dict[str, float] = {}
    seen: dict[str, None] = {}
    counts: Counter[str] = Counter()

    def watch(asked: float, body: bytes) -> None:
        for reply in json.loads(body).get("replies", ()):
            counts["removed replies returned"] += removed_at.get(reply["id"], np.inf) < asked
            counts["added replies returned"] += "-" in reply["id"]
            seen[reply["id"]] = None

    with scratch_copy(index) as copy, load.serving(copy) as (port, server), ThreadPoolExecutor() as pool:
        end, process = time.perf_counter() + 60 * minutes, psutil.Process(server.pid)

        def remove(ids: list[str]) -> None:
            run_retriever("remove", copy, *ids)
            removed_at.update(dict.fromkeys(ids, time.perf_counter()))
            counts["removes"] += 1

        def change() -> None:
            for number in count():
                if time.perf_counter() > end:
                    return
                added = texts[number * STEP % (len(texts) - STEP) :][:STEP]
                run_retriever("add", copy, write_bank(copy.parent / "added.jsonl", added, str(number)))
                counts["adds"] += 1
                if number:
                    remove([f"{number - 1}-{n}" for n in range(STEP)])
                if number % 3 == 0:
                    remove([key for key in list(seen) if "-" not in key and key not in removed_at][:20])

        def sample() -> list[tuple[int, int, int]]:
            samples = []
            while time.perf_counter() < end:
                memory = process.memory_info()
                samples.append(
                    ((memory.rss - memory.shared) // 10**6, memory.rss // 10**6, process.num_fds())
                )
                time.sleep(1)
            return samples

        changer, sampler = pool.submit(change), pool.submit(sample)
        outcome = load.drive([port], cycle(load.conversations(valid)), 32, 60 * minutes, watch)
        changer.result()
        by_minute = np.array(
            [np.median(own, 0) for own in np.array_split(sampler.result(), int(minutes))], int
        )
    report("soak", **outcome.figures(), **counts)
    report(
        "median of each minute",
        **dict(zip(("own_mb", "with_mapped_mb", "open_files"), by_minute.T.tolist(), strict=True)),
    )


def fingerprint(index: Path) -> tuple[int, int, str]:
    """Opening checks every file against its checksum."""
    engine = Engine.load(index)
    texts = xxhash.xxh3_64_intdigest("\n".join(engine.bank.texts()).encode())
    return len(engine), texts, repr(engine.reply(["Do you have any pets?"]))


def commands(data: Data, index: Path, folder: Path) -> dict[str, list[object]]:
    """With dots where the index goes."""
    bank = write_bank(folder / "bank.jsonl", small_talk(data)[:STEP], "new")
    best = Engine.load(index).reply(["Do you have any pets?"])[0].text
    return {
        "index": ["index", bank, "-o", ...],
        "add": ["add", ..., bank],
        "remove": ["remove", ..., "--text", best],
    }


def on(index: Path, command: list[object]) -> list[str]:
    return retriever_command(*(index if word is ... else word for word in command))


def states(index: Path, command: list[object]) -> tuple[dict[tuple, str], float]:
    """The old and the new, and how long the change takes."""
    with scratch_copy(index) as copy:
        old, started = fingerprint(copy), time.perf_counter()
        subprocess.run(on(copy, command), check=True, capture_output=True)
        seconds = time.perf_counter() - started
        return {old: "old", fingerprint(copy): "new"}, seconds


@app.command()
def kills(data: Data, index: Path = MILLION, times: int = 100) -> None:
    """Half the moments fall anywhere in a run, and half within 0.3 s of its new manifest being written."""
    rng = random.Random(0)
    with TemporaryDirectory() as folder:
        for name, command in (every := commands(data, index, Path(folder))).items():
            (known, seconds), outcomes = states(index, command), Counter()
            while outcomes.total() < -(-times // len(every)):
                with scratch_copy(index) as copy:
                    stamp, is_at_commit = commit_stamp(copy), outcomes.total() % 2
                    run = subprocess.Popen(
                        on(copy, command), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
                    )
                    while (
                        is_at_commit and commit_stamp(copy) == stamp and not any(copy.glob(f"*/.{MANIFEST}"))
                    ):
                        time.sleep(0.001)
                    time.sleep(10 ** rng.uniform(-3, -0.5) if is_at_commit else rng.uniform(0, seconds))
                    run.kill()
                    if not run.wait():
                        continue  # it was too quick to be killed
                    outcomes[known.get(fingerprint(copy), "neither")] += 1
            report(f"kills of {name}", **outcomes)


@app.command()
def full_disk(data: Data, disk: Path, index: Path = MILLION) -> None:
    """`disk` is an empty folder on a small file system of its own, such as a 1 GB tmpfs. It is filled."""
    with TemporaryDirectory() as folder:
        for name, command in commands(data, index, Path(folder)).items():
            known, outcomes = states(index, command)[0], Counter()
            for free in (0, *(4**power * 1024 for power in range(2, 10)), 330_000_000, 400_000_000):
                with TemporaryDirectory(dir=disk) as own, Path(own, "filler").open("wb") as filler:
                    copy = Path(shutil.copytree(index, Path(own, "index")))
                    os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(disk).free - free)
                    run = subprocess.run(on(copy, command), capture_output=True, text=True)
                    said = (
                        "said so"
                        if "Traceback" not in run.stderr and "No space left" in run.stderr
                        else run.stderr
                    )
                    outcomes[
                        f"{known.get(fingerprint(copy), 'neither')}, {said if run.returncode else 'done'}"
                    ] += 1
            report(f"{name} on a full disk", **outcomes)


if __name__ == "__main__":
    app()

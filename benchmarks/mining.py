"""Mining: its speed against spaCy over whole comments, and its time and memory on ten times the data."""

import json
import os
import random
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
import spacy
import typer
from xopen import xopen

from benchmarks.common import Data, dumps, report, retriever_command
from persona.tagger import MODEL, VERB_TAGS

app = typer.Typer()

_PEER_COMMENTS = 3000
_REDDIT_COMMENTS = 1.7e9
_NAMES = re.compile(rb'("(?:id|parent_id|link_id|author)":"[^"\[]+)"')


def mine(files: list[Path], output: Path, *options: object) -> dict[str, float]:
    """Seconds, and the peaks of all its processes' memory together and of its disk space."""
    shutil.rmtree(output, ignore_errors=True)
    started, memory, disk = time.perf_counter(), 0, 0
    with psutil.Popen(
        retriever_command("mine", *files, "-o", output, *options), stdout=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            try:
                memory = max(memory, sum(p.memory_info().rss for p in [process, *process.children(True)]))
                disk = max(disk, _bytes_under(output))
            except (psutil.NoSuchProcess, FileNotFoundError):
                continue
            time.sleep(0.2)
    if process.returncode:
        raise typer.Exit(process.returncode)
    seconds = time.perf_counter() - started
    return {
        "seconds": seconds,
        "peak_mb": memory / 1e6,
        "disk_mb": disk / 1e6,
        "corpus_mb": _bytes_under(output) / 1e6,
    }


def _bytes_under(folder: Path) -> int:
    files = (path.stat() for path in folder.rglob("*") if path.is_file())
    return sum({status.st_ino: status.st_size for status in files}.values())


def comments(data: Path) -> Iterator[str]:
    for path in dumps(data):
        if path.name.startswith("RC_"):
            with xopen(path, "rb", threads=0) as file:
                yield from (json.loads(line)["body"] for line in file)


def whole_comments(texts: list[str], batch: int) -> int:
    nlp = spacy.load(MODEL)
    started = time.perf_counter()
    sum(passes(sentence) for doc in nlp.pipe(texts, batch_size=batch) for sentence in doc.sents)
    return round(len(texts) / (time.perf_counter() - started))


def tuned_spacy(texts: list[str], batch: int) -> int:
    """The tokeniser and the cheap rules first, and only the tagger on what is left."""
    splitter = spacy.blank("en")
    splitter.add_pipe("sentencizer")
    nlp = spacy.load(MODEL, exclude=["parser", "senter", "lemmatizer", "ner"])
    first_person = re.compile(r"\b(?:i|my)\b", re.IGNORECASE)
    started = time.perf_counter()
    sentences = (
        sentence for doc in splitter.pipe(filter(first_person.search, texts)) for sentence in doc.sents
    )
    sum(map(passes, nlp.pipe((sentence.text for sentence in sentences if fits(sentence)), batch_size=batch)))
    return round(len(texts) / (time.perf_counter() - started))


def fits(words) -> bool:
    return 4 <= len(words) <= 20 and any(word.lower_ in ("i", "my") for word in words)


def passes(words) -> bool:
    """The paper's rules, as spaCy alone applies them."""
    tags = {word.pos_ for word in words}
    return fits(words) and bool(tags & {*VERB_TAGS}) and bool(tags & {"NOUN", "PROPN", "PRON", "ADJ"})


@app.command()
def speed(data: Data, work: Path = Path("runs/mining")) -> None:
    """On one core. The peers' clocks leave out loading, reading, pairing and writing; ours does not."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    texts = list(comments(data))
    sample = random.Random(0).sample(texts, 5 * _PEER_COMMENTS)
    peers = {
        "whole_comments": max(whole_comments(sample[:_PEER_COMMENTS], batch) for batch in (8, 32, 128)),
        "tuned_spacy": max(tuned_spacy(sample, batch) for batch in (64, 256, 1024)),
    }
    report("peers, comments a second", **peers)
    for strategy in ("rules+classifier", "rules"):
        rate = len(texts) / mine(dumps(data), work, "--strategy", strategy)["seconds"]
        report(
            strategy,
            comments_a_second=round(rate),
            **{f"times_{name}": rate / peer for name, peer in peers.items()},
        )


@app.command()
def scale(data: Data, copies: int = 10, work: Path = Path("runs/mining")) -> None:
    """On all cores. Each copy has its own threads and authors."""
    larger = work.with_name(f"{work.name}-{copies}x.zst")
    if not larger.exists():
        larger.parent.mkdir(parents=True, exist_ok=True)
        with xopen(larger, "wb", compresslevel=1) as output:
            for path in dumps(data):
                with xopen(path, "rb", threads=0) as file:
                    lines = _NAMES.sub(rb'\1{copy}"', file.read())
                for copy in range(copies):
                    output.write(lines.replace(b"{copy}", b"x%d" % copy))
    once, many = mine(dumps(data), work), mine([larger], work)
    report("once", **once)
    report(f"{copies} times", **many, times_as_long=many["seconds"] / once["seconds"])
    factor = _REDDIT_COMMENTS / (copies * sum(1 for _ in comments(data)))
    report(
        "projected to 1.7 billion comments",
        cores=len(os.sched_getaffinity(0)),
        hours=many["seconds"] * factor / 3600,
        disk_gb=many["disk_mb"] * factor / 1000,
        corpus_gb=many["corpus_mb"] * factor / 1000,
    )


if __name__ == "__main__":
    app()

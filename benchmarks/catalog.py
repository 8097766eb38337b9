"""A made-up catalogue of a million items: time and memory to index it, to recommend from it and to change it.

python -m benchmarks.catalog FOLDER [--items N]
"""

import csv
import random
import time
from functools import partial
from pathlib import Path

import faiss
import numpy as np
import torch
import typer

from benchmarks import peer
from benchmarks.common import report, run_python, run_retriever
from benchmarks.shop import read_messages
from benchmarks.timing import milliseconds
from corpora.artifacts import open_artifact
from corpora.catalog.read import read_catalog
from retriever import Engine
from retriever.models.files import DEMO_CATALOG
from retriever.words import FUNCTION_WORDS, forms_in

_ANSWERING = """
import sys
from benchmarks.shop import read_messages
from retriever import Engine
engine = Engine.load(sys.argv[1])
for row in read_messages(False):
    engine.reply(row["history"])
"""


def write_items(path: Path, count: int) -> None:
    """Titles, names and genres are drawn from the words of the example shop."""
    books, rng = list(read_catalog(DEMO_CATALOG).items), random.Random(0)
    words = sorted(
        {form for book in books for form in forms_in(book.attributes["description"])} - FUNCTION_WORDS
    )
    names = [book.attributes["author"].split() for book in books]
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "title", "author", "genre", "year", "price"])
        for number in range(count):
            title, author = (
                " ".join(rng.sample(words, 3)).title(),
                f"{rng.choice(names)[0]} {rng.choice(names)[-1]}",
            )
            genre, price = rng.choice(books).attributes["genre"], f"{rng.uniform(3, 40):.2f}"
            table.writerow([f"{number:010}", title, author, genre, rng.randrange(1800, 2020), price])


def peer_search(encoder, flat, history: list[str]) -> object:
    """The usual stack: encode what the user said, and scan."""
    return flat.search(encoder.encode([" ".join(history[::-2])], normalize_embeddings=True), 5)


def main(folder: Path, items: int = 1_000_000) -> None:
    table, index = folder / "items.csv", folder / "index"
    if not index.exists():
        folder.mkdir(parents=True, exist_ok=True)
        write_items(table, items)
        built = run_retriever("index", "--catalog", table, "-o", index)
        report(
            "index",
            items=items,
            seconds=built.seconds,
            peak_mb=built.peak_mb,
            disk_mb=open_artifact(index).size // 10**6,
        )
    report("start", seconds=run_retriever("query", index, "A ghost story, please").seconds)
    report("serving", peak_mb=run_python("-c", _ANSWERING, index).peak_mb)

    requests = [
        row["history"]
        for tuning in (True, False)
        for row in read_messages(tuning)
        if row["kind"] == "request"
    ]
    engine, filtering, plain = (Engine.load(index) for _ in range(3))
    runs = {
        "plain turn": lambda history: plain.reply(history, recommend=False),
        "offer": lambda history: engine.reply(history, recommend=True),
        "offer under a filter": lambda history: filtering.reply(
            history, recommend=True, where={"price": {"max": 10}}
        ),
    }
    flat = faiss.IndexFlatIP(384)  # a scan's time does not depend on the values
    flat.add(np.random.default_rng(0).standard_normal((items, flat.d), np.float32))
    for name, dtype in (("float32", torch.float32), ("bfloat16", torch.bfloat16)):
        runs[f"peer, {name}"] = partial(peer_search, peer.encoder(dtype), flat)
    for name, times in milliseconds({name: (run, requests) for name, run in runs.items()}).items():
        report(name, **times)
    recalls = []
    for history in requests[:60]:
        found, exact = (engine.recommender.recommend(history, exact=exact) for exact in (False, True))
        recalls += [np.mean([item.score >= exact[-1].score - 1e-4 for item in found])] if exact else []
    report("recall@10 against scoring every item", recall=float(np.mean(recalls)))

    new = [{"id": f"new-{number}", "title": f"Fresh Title {number}", "price": 5} for number in range(1000)]
    for name, change in (
        ("add 1,000", lambda: engine.add_items(new)),
        ("remove 1,000", lambda: engine.remove_items([row["id"] for row in new])),
    ):
        started = time.perf_counter()
        change()
        report(name, seconds=time.perf_counter() - started)


if __name__ == "__main__":
    typer.run(main)

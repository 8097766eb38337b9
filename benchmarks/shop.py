"""A shop with only a CSV: which books it picks, and when it recommends, on model-labelled messages.

python -m benchmarks.shop [--tuning]
"""

import argparse
import csv
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import bm25s
import numpy as np
import Stemmer

from retriever import Engine
from retriever.engine.build import build_index
from retriever.engine.templates import slot_values
from retriever.items.shelf_writer import description
from retriever.models.files import DEMO_CATALOG, STARTER_REPLIES


def read_messages(tuning):
    path = Path(__file__).with_name(f"shop_requests_{'tuning' if tuning else 'held_out'}.csv")
    with path.open(encoding="utf-8", newline="") as file:
        return [
            row | {"history": row["history"].split(" || "), "items": row["items"].split()}
            for row in csv.DictReader(file)
        ]


def hits(requests, rank):
    found = [[key in row["items"] for key in rank(row["history"])] for row in requests]
    return {f"hits@{k}": round(float(np.mean([any(own[:k]) for own in found])), 3) for k in (1, 3, 10)}


def peers(items):
    """BM25, and the untuned encoder, over the same text. Both read all that the user said."""
    from sentence_transformers import SentenceTransformer

    from retriever.models.config import BASE_ENCODER

    texts, stemmer, encoder = (
        list(map(description, items)),
        Stemmer.Stemmer("english"),
        SentenceTransformer(BASE_ENCODER),
    )
    bm25, vectors = bm25s.BM25(), encoder.encode(texts)

    def tokens(texts):
        return bm25s.tokenize(texts, stemmer=stemmer, return_ids=False, show_progress=False)

    def ranker(score):
        def rank(history):
            order = np.argsort(-score(" ".join(history[::-2])), kind="stable")
            return [items[row].id for row in order if items[row].title not in " ".join(history)]

        return rank

    bm25.index(tokens(texts), show_progress=False)
    return {
        "bm25": ranker(lambda text: bm25.get_scores(tokens([text])[0] or [""])),
        "untuned encoder": ranker(lambda text: vectors @ encoder.encode(text)),
    }


def act_of(reply):
    return {"offer": "request", "nothing": "request", None: "chat"}.get(
        reply.metadata.get("template"), "question"
    )


def is_answered(engine, row, reply):
    catalog = engine.recommender.catalog
    wanted = slot_values(catalog.item(int(catalog.rows_of(row["items"])[0])))[row["column"]]
    return (
        act_of(reply) == "question"
        and [item.id for item in reply.items] == row["items"]
        and wanted in reply.text
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="use the messages that settings were chosen on")
    rows = read_messages(parser.parse_args().tuning)
    requests = [row for row in rows if row["kind"] == "request"]
    with TemporaryDirectory() as folder:
        build_index([STARTER_REPLIES], folder, catalog=DEMO_CATALOG)
        engine = Engine.load(folder)
        rankers = {"ours": lambda history: [item.id for item in engine.recommender.recommend(history)]}
        rankers |= peers(list(engine.recommender.catalog.items()))
        said = [(row, engine.reply(row["history"], k=1)[0]) for row in rows]
        acts = {
            kind: dict.fromkeys(("request", "question", "chat"), 0)
            for kind in ("request", "question", "chat")
        }
        for row, reply in said:
            acts[row["kind"]][act_of(reply)] += 1
        figures = {
            "items": {name: hits(requests, rank) for name, rank in rankers.items()},
            "acts": acts,
            "right item offered": sum(
                row["kind"] == "request" == act_of(reply)
                and any(item.id in row["items"] for item in reply.items)
                for row, reply in said
            ),
            "questions answered": sum(
                is_answered(engine, row, reply) for row, reply in said if row["kind"] == "question"
            ),
        }
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()

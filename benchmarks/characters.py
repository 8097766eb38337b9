"""A studio's bank with no dialogues: does a player's message get the line that was written for it?"""

import csv
import json
import random
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import typer

from benchmarks.common import report, run_retriever
from corpora.example import Example
from retriever import Engine, Query
from retriever.engine.prompts import PromptBonus
from retriever.evaluation.bm25 import Bm25
from retriever.evaluation.metrics import summarise
from retriever.models.ranking import gold_rank

BANK = Path(__file__).parents[1] / "examples" / "fantasy"
MESSAGES = Path(__file__).with_name("fantasy_messages.csv")
TUNING_CAST = ("Brom", "Nettle", "Quillon", "Vorrath")  # their messages choose settings; the others' report

Row = dict[str, str]

app = typer.Typer()


def read_csv(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def messages(*, tuning: bool) -> list[Row]:
    return [row for row in read_csv(MESSAGES) if (row["character"] in TUNING_CAST) == tuning]


def engine_of(folder: Path, prompts: str) -> Engine:
    """`prompts` says which lines keep theirs."""
    lines = read_csv(BANK / "lines.csv")
    for line in {"none": lines, "half": lines[::2], "all": []}[prompts]:
        line["prompts"] = ""
    (folder / "lines.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    run_retriever(
        "index", folder / "lines.jsonl", "--personas", BANK / "personas.csv", "-o", folder / prompts
    )
    return Engine.load(folder / prompts)


def histories(asked: list[Row], exchanges: int) -> Iterator[list[str]]:
    """Each message after some of its character's other messages, with their right answers."""
    texts, rng = {line["id"]: line["text"] for line in read_csv(BANK / "lines.csv")}, random.Random(0)
    for row in asked:
        others = [other for other in asked if other["character"] == row["character"] and other is not row]
        earlier = chain(*((other["message"], texts[other["id"]]) for other in rng.sample(others, exchanges)))
        yield [*earlier, row["message"]]


def engine_ranks(
    engine: Engine, asked: list[Row], bonus: PromptBonus, exchanges: int, **options: bool
) -> list[int | None]:
    index = replace(engine.index.current(), bonus=bonus)
    turns = [
        index.check(Query(history, character=row["character"], k=100, **options))
        for row, history in zip(asked, histories(asked, exchanges), strict=True)
    ]
    return [
        next((rank for rank, reply in enumerate(answer.replies, 1) if reply.id == row["id"]), None)
        for row, answer in zip(asked, index.answer(turns), strict=True)
    ]


def peer_ranks(scores: np.ndarray, asked: list[Row], lines: list[Row]) -> list[int]:
    """Among the same lines that the engine may say."""
    ranks = []
    for row, own in zip(asked, scores, strict=True):
        is_gold = np.array([line["id"] == row["id"] for line in lines])
        is_allowed = np.array([line["character"] in ("", row["character"]) for line in lines])
        ranks.append(gold_rank(own[is_gold][0], own[is_allowed & ~is_gold]))
    return ranks


def peer_scores(asked: list[Row], lines: list[Row]) -> dict[tuple[str, bool], dict[str, np.ndarray]]:
    """For each peer, without and with prompts: the (message, line) scores of each way to use it."""
    from benchmarks import peer  # needs the bench extra, and the rest of this module does not

    model, texts = peer.encoder(), [row["message"] for row in asked]

    def likeness(documents: list[str]) -> np.ndarray:
        return 20 * model.similarity(model.encode(texts), model.encode(documents)).numpy()

    def bm25(documents: list[str]) -> np.ndarray:
        index = Bm25(documents)
        return np.array([index.scores(Example(0, (), (text,), "", ())) for text in texts])

    ways = {}
    for name, score in (("BM25", bm25), ("untuned encoder", likeness)):
        own = score([line["text"] for line in lines])
        prompts = score([prompt for line in lines for prompt in line["prompts"].split("|")])
        best_prompt = prompts.reshape(len(asked), len(lines), -1).max(2)
        ways[name, False] = {"line": own}
        ways[name, True] = {
            "joined": score([f"{line['prompts']} {line['text']}" for line in lines]),
            **{f"best prompt + {share} line": best_prompt + share * own for share in (0, 0.25, 0.5, 1, 2)},
        }
    return ways


def figures(ranks: list) -> dict:
    summary = summarise(ranks, range(len(ranks)))
    shown = {name: summary[name] for name in ("hits@1", "hits@3", "mrr")}
    return {"messages": len(ranks), **shown, "hits@1 interval": summary["intervals"]["hits@1"]}


@app.command()
def tune() -> None:
    asked = messages(tuning=True)
    with TemporaryDirectory() as folder:
        engines = {prompts: engine_of(Path(folder), prompts) for prompts in ("half", "all")}
        for bonus in map(PromptBonus._make, product((20, 30, 50, 100), (0.2, 0.3, 0.4, 0.5))):
            mrr = {
                f"{name}, after {exchanges}": round(
                    figures(engine_ranks(engine, asked, bonus, exchanges, allow_repeats=True))["mrr"], 3
                )
                for (name, engine), exchanges in product(engines.items(), (0, 3))
            }
            report("MRR", **bonus._asdict(), **mrr, mean=np.mean(list(mrr.values())))


@app.command()
def race() -> None:
    lines, asked, tuning = read_csv(BANK / "lines.csv"), messages(tuning=False), messages(tuning=True)
    with TemporaryDirectory() as folder:
        for prompts in ("none", "all"):
            engine = engine_of(Path(folder), prompts)
            for exchanges, options in (
                (0, {}),
                (3, {}),
                (3, {"allow_repeats": True}),
                (0, {"stored_persona": False}),
            ):
                ranks = engine_ranks(engine, asked, PromptBonus(), exchanges, **options)
                report("retriever", prompts=prompts, after=exchanges, **options, **figures(ranks))
    tried = peer_scores(tuning, lines)
    for (name, with_prompts), ways in peer_scores(asked, lines).items():
        mrr = {
            way: figures(peer_ranks(own, tuning, lines))["mrr"]
            for way, own in tried[name, with_prompts].items()
        }
        way = max(mrr, key=mrr.get)
        report(name, prompts=with_prompts, way=way, **figures(peer_ranks(ways[way], asked, lines)))


if __name__ == "__main__":
    app()

"""A trained head in the engine, on ReDial: the evaluator's check, dislikes, what it says, and a turn's time.

python -m benchmarks.recommending COMMAND REC
"""

import json
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import typer

from benchmarks.common import Data, report, valid_examples
from benchmarks.timing import milliseconds
from corpora.artifacts import open_artifact
from corpora.catalog.dbpedia import load_json, resource_id
from corpora.drafts import change_artifact
from corpora.example import Example
from retriever import Engine, Query, Recommender
from retriever.engine.adding import add_replies
from retriever.engine.build import build_index
from retriever.engine.shipped_lines import with_shop_lines
from retriever.evaluation import items
from retriever.items.stance import LIKED, polarity
from retriever.recommendation.build import copy_recommender
from retriever.recommendation.dialogues import link_dialogues
from retriever.words import forms_in

app = typer.Typer(help=__doc__)


def dialogues(data: Path, split: str) -> list:
    return items.held_out_dialogues(data / f"redial/{split}_data.jsonl", None, None)


def published_cases(data: Path, recommender: Recommender) -> list[items.Case]:
    """From UniCRS's processed test set, in which items are entity numbers."""
    numbers = load_json(data / "redial/dbpedia/entity2id.json")
    rows = dict(
        zip(
            numbers.values(),
            recommender.catalog.rows_of(list(map(resource_id, numbers))).tolist(),
            strict=True,
        )
    )
    with (data / "redial/dbpedia/test_data_processed.jsonl").open() as file:
        records = [record for record in map(json.loads, file) if record["rec"] and any(record["context"])]
    return [
        items.Case(
            number,
            0,
            [rows[one] for one in record["entity"] if rows[one] >= 0],
            [rows[one] for one in record["rec"]],
        )
        for number, record in enumerate(records)
    ]


@app.command()
def evaluator(rec: Path, data: Data) -> None:
    """The baselines on the targets that `rec eval` finds, and on the published ones."""
    recommender, test = Recommender.load(rec), dialogues(data, "test")
    ranked = items.ranked_rows(recommender)
    own = items.cases_of(test, link_dialogues(test, recommender.linker), ranked)
    for source, cases in (("own", own), ("published", published_cases(data, recommender))):
        for name, groups in items.baselines(cases, ranked, items.fame_of(recommender, ranked)).items():
            for group, figures in groups.items():
                report(
                    f"{source} {name} {group}",
                    **{key: value for key, value in figures.items() if key != "intervals"},
                )


@app.command()
def dislikes(rec: Path, data: Data) -> None:
    """Where an item's neighbours go when the user hated it, and how stance agrees with the workers' forms."""
    recommender = Recommender.load(rec)
    catalog, everything = recommender.catalog, np.arange(len(recommender.catalog))

    def ranks(message: str) -> np.ndarray:
        return (-recommender.consider([message], [], []).scores(everything)).argsort().argsort() + 1

    found: dict[str, list[float]] = {"loved": [], "unnamed": [], "hated": []}
    unnamed = ranks("What should I watch?")
    for row in np.argsort(-items.fame_of(recommender, everything))[:200].tolist():
        loved, hated = (
            ranks(f"I {verb} {catalog.item(row).title}. What should I watch?") for verb in ("loved", "hated")
        )
        neighbours = [other for other in loved.argsort()[:11] if other != row][:10]
        for own, ranked in zip(found.values(), (loved, unnamed, hated), strict=True):
            own.append(float(np.median(ranked[neighbours])))
    worse = float(np.mean(np.array(found["hated"]) > found["unnamed"]))
    report(
        "neighbours' rank",
        **{name: float(np.median(own)) for name, own in found.items()},
        below_unnamed=worse,
    )

    with (data / "redial/test_data.jsonl").open() as file:
        forms = [record["initiatorQuestions"] or {} for record in map(json.loads, file)]
    test, agreement = dialogues(data, "test"), Counter()
    for form, said, linked in zip(forms, test, link_dialogues(test, recommender.linker), strict=True):
        for item in chain(*(turn.items for own, turn in zip(said, linked, strict=True) if not own.is_own)):
            if (liked := form.get(catalog.item(item.rows[0]).id, {}).get("liked")) in (0, 1):
                judged = {0: "against", LIKED: "for"}.get(polarity(item.stance), "neither")
                agreement[f"{'liked' if liked else 'disliked'}, judged {judged}"] += 1
    report("stance", **dict(sorted(agreement.items())))


def own_turns(test: list) -> list[Example]:
    return [
        Example(number, (), tuple(said.text for said in dialogue[:at]), own.text)
        for number, dialogue in enumerate(test)
        for at, own in enumerate(dialogue)
        if at and own.is_own
    ]


@contextmanager
def engines(rec: Path, data: Path, bank: Path | None) -> Iterator[tuple[Engine, Engine]]:
    """Without and with the head, over an existing index or over ReDial's training replies."""
    with TemporaryDirectory() as folder:
        plain, trained = bank or Path(folder, "plain"), open_artifact(rec)
        if not bank:
            build_index([data / "redial/train_data.jsonl"], plain, model=rec)
        joined = shutil.copytree(plain, Path(folder, "joined"))  # so that the bank is not encoded again
        with change_artifact(joined, "index") as (_, draft):
            copy_recommender(trained, draft)
        add_replies(joined, with_shop_lines([], [], trained), "templates")
        yield Engine.load(plain), Engine.load(joined)


@app.command()
def replies(rec: Path, data: Data, split: str = "test") -> None:
    """Distinct-n with each title as one word, and how often an item is offered when the human offered one."""
    held_out = dialogues(data, split)
    turns = own_turns(held_out)
    with engines(rec, data, None) as (plain, engine):
        linker = engine.recommender.linker

        def said(by: Engine, examples: list[Example]) -> list:
            return [answer.replies[0] for answer in by.answer(Query(one.history, k=1) for one in examples)]

        def distinct(name: str, texts: list[str]) -> None:
            counts = {n: Counter() for n in (2, 3, 4)}
            for text in texts:
                forms = forms_in(text)
                for item in reversed(linker.items_in(text)):
                    forms[item.first : item.last] = ["<item>"]
                for n, own in counts.items():
                    own.update(zip(*(forms[start:] for start in range(n)), strict=False))
            report(name, **{f"distinct-{n}": len(own) / own.total() for n, own in counts.items()})

        ours = said(engine, turns)
        distinct("human", [turn.response for turn in turns])
        distinct("without the head", [reply.text for reply in said(plain, turns)])
        distinct("with the head", [reply.text for reply in ours])
        ranked = np.arange(len(engine.recommender.catalog))
        cases = items.cases_of(held_out, link_dialogues(held_out, linker), ranked)
        offering = {(case.dialogue, case.turn) for case in cases if set(case.targets) - set(case.context)}
        truth = np.array([(turn.dialogue, len(turn.history)) in offering for turn in turns])
        offers = np.array([any(item.because for item in reply.items) for reply in ours])
        report(
            "offers",
            turns=len(turns),
            human=truth.mean(),
            ours=offers.mean(),
            agreement=(truth == offers).mean(),
        )
        small_talk = said(engine, [one for one in valid_examples(data)[:2000] if one.history])
        report("offers in PERSONA-CHAT", share=float(np.mean([bool(reply.items) for reply in small_talk])))
        engine.recommender.blend = engine.recommender.blend._replace(dullness=0)
        distinct("with the head, no penalty", [reply.text for reply in said(engine, turns)])


@app.command()
def turns(rec: Path, data: Data, bank: Path | None = None, k: int = 5) -> None:
    """Conversations go in order. `offer` forces one on every turn; `decide` leaves it to the engine."""
    examples = own_turns(dialogues(data, "test"))[:3000]
    with engines(rec, data, bank) as (plain, engine):
        deciding = Engine.load(engine.index.folder)  # with caches of its own
        queries = {"plain": (plain, None), "offer": (engine, True), "decide": (deciding, None)}

        def answering(by: Engine, recommend: bool | None):
            query = Query([], k=k, recommend=recommend)
            return lambda example: by.answer([replace(query, history=example.history)])

        times = milliseconds({name: (answering(*pair), examples) for name, pair in queries.items()})
        for name, own in times.items():
            report(name, replies=len(plain), **own, ratio=own["median"] / times["plain"]["median"])


if __name__ == "__main__":
    app()

"""Fits the confidence to labels of whether a top reply makes sense, and measures it on half of them.

python -m recipes.confidence sheet INDEX    # the replies that lack a label in data/sensible.tsv
python -m recipes.confidence fit INDEX
"""

import json
import random
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import typer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.characters import BANK, MESSAGES, read_csv
from benchmarks.common import TRAIN, Data, report
from benchmarks.shop import read_messages
from corpora.examples import read_examples
from corpora.repeats import wording_key
from corpora.text import read_lines
from recipes.pairs import FOLDER, written
from retriever import Engine, Query
from retriever.engine.build import build_index
from retriever.engine.confidence import SIGNS, signs
from retriever.guard.files import CONFIDENCE
from retriever.models.files import DEMO_CATALOG, STARTER_PERSONAS, STARTER_REPLIES
from retriever.training.holdout import hold_out

_BINS = 5

app = typer.Typer(help=__doc__)


class Case(NamedTuple):
    bank: str
    history: list[str]
    reply: str
    signs: np.ndarray | None  # None for a reply about items

    @property
    def key(self) -> str:
        return wording_key(" | ".join([*self.history, self.reply]))

    @property
    def is_held_out(self) -> bool:
        return int(wording_key(self.history[-1]), 16) % 2 == 1


def queries(data: Path) -> dict[str, list[Query]]:
    """For each bank: messages that it can answer, and many that it can't."""
    rng, (_, chats) = random.Random(0), hold_out(read_examples([data / TRAIN], purpose="train"), 0)
    personas = [read_lines(path) for path in sorted(STARTER_PERSONAS.glob("*.txt"))]
    questions = [
        own for topic in written("topics.toml").values() for own in topic["questions"] if "{" not in own
    ]
    unasked, players = written("messages.toml")["unasked"], read_csv(MESSAGES)

    def small_talk() -> list[Query]:
        messages = rng.sample(unasked, 220) + rng.sample(questions, 120)
        turns = [(e.history, e.persona) for e in rng.sample(chats, 160) if e.history]
        turns += [([message], rng.choice([*personas, []])) for message in messages]
        return [Query(history, persona=own, k=1, speak_persona=rng.random() < 0.5) for history, own in turns]

    town = [(row["message"], row["character"]) for row in rng.sample(players, 130)]
    town += [(message, rng.choice(players)["character"]) for message in rng.sample(unasked, 130)]
    return {
        "starter": small_talk(),
        "large": small_talk(),
        "town": [Query([message], character=name, k=1) for message, name in town],
        "shop": [Query(row["history"], k=1) for row in read_messages(tuning=True)],
    }


def cases(index: Path, data: Path) -> Iterator[Case]:
    with TemporaryDirectory() as folder:
        banks = {name: Path(folder, name) for name in ("starter", "town", "shop")}
        build_index([STARTER_REPLIES], banks["starter"])
        build_index([BANK / "lines.csv"], banks["town"], personas=BANK / "personas.csv")
        build_index([], banks["shop"], catalog=DEMO_CATALOG)
        for name, asked in queries(data).items():
            snapshot = Engine.load(banks.get(name, index)).index.current()
            for turn in map(snapshot.check, asked):
                if name == "shop":
                    replies = snapshot.answer([turn])[0].replies
                    yield from (Case(name, turn.history, one.text, None) for one in replies if one.items)
                    continue
                context = next(snapshot.model.read_all([turn.conversation]))
                chooser = snapshot.chooser(turn, context)
                (found,) = snapshot.bank.search(context.query[None], turn.shortlist, among=turn.among)
                for pick in chooser.choose(found):
                    yield Case(name, turn.history, pick.text, signs(chooser, [pick])[0])


def labels() -> dict[str, int]:
    path = FOLDER / "sensible.tsv"
    return {key: int(label) for key, label in map(str.split, read_lines(path))} if path.exists() else {}


@app.command()
def sheet(index: Path, data: Data) -> None:
    known = labels()
    for case in cases(index, data):
        if case.key not in known:
            print(case.key, " / ".join(case.history[-2:]), case.reply, sep="\t")


@app.command()
def fit(index: Path, data: Data) -> None:
    known, every = labels(), list(cases(index, data))
    labelled = [case for case in every if case.key in known]
    fitted = [case for case in labelled if not case.is_held_out]
    plain = [case for case in fitted if case.signs is not None]
    model = LogisticRegression(C=3, max_iter=5000).fit(
        [c.signs for c in plain], [known[c.key] for c in plain]
    )
    items = np.mean([known[case.key] for case in fitted if case.signs is None])
    weights = dict(zip(SIGNS, model.coef_[0], strict=True), bias=model.intercept_[0], items=items)
    CONFIDENCE.write_text(
        json.dumps({name: round(float(own), 3) for name, own in weights.items()}, indent=2) + "\n"
    )
    report("labels", cases=len(every), labelled=len(labelled), fitted=len(fitted))
    for bank in ("all", *dict.fromkeys(case.bank for case in labelled)):
        held = [case for case in labelled if case.is_held_out and bank in ("all", case.bank)]
        chances = np.array([items if c.signs is None else model.predict_proba([c.signs])[0, 1] for c in held])
        truths, bins = np.array([known[case.key] for case in held]), (chances * _BINS).astype(int)
        error = np.abs(np.bincount(bins, chances - truths)).sum() / len(held)
        figures = {"sensible": truths.mean(), "confidence": chances.mean(), "calibration_error": error}
        report(bank, replies=len(held), **figures, auc=roc_auc_score(truths, chances))


if __name__ == "__main__":
    app()

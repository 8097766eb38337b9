"""DuRecDial 2.0's five tasks: trains what is missing, then measures on the dev split."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import durecdial_models as recipes
from benchmarks.common import Data, report
from benchmarks.durecdial_peers import Untuned, bm25_replies, false_alarms, unsupported
from corpora.example import Example
from retriever import Engine
from retriever.evaluation.candidates import drawn_candidates, topic_candidates
from retriever.evaluation.metrics import summarise
from retriever.evaluation.ranks import Outcome, among_candidates
from retriever.evaluation.replies import Spoken, reply_figures, spoken_by
from retriever.training.holdout import hold_out

# The model, the language of the context, and that of the goals, the knowledge and the reply.
TASKS = (
    ("en", "en", "en"),
    ("zh", "zh", "zh"),
    ("both", "en", "en"),
    ("both", "zh", "zh"),
    ("both", "zh", "en"),
    ("both", "en", "zh"),
    ("more-en", "en", "en"),
)


def report_replies(name: str, examples: list[Example], spoken: list[Spoken], ignored: set[str]) -> None:
    found = (set(unsupported(e, own.text)) - ignored for e, own in zip(examples, spoken, strict=True))
    flagged = [min(names) for names in found if names]
    report(
        name,
        **reply_figures(examples, spoken),
        unsupported=len(flagged) / len(examples),
        such_as=flagged[:30],
    )


def oracle_replies(engine: Engine, examples: list[Example], language: str) -> list[Spoken]:
    """Given the turn's own goal and triples, and no others."""
    told = [
        replace(e, grounds=replace(e.grounds, goals=(e.grounds.goals[e.goal],), knowledge=e.facts))
        for e in examples
    ]
    spoken = spoken_by(engine, told, language=language)
    return [own._replace(goal=e.goal) for e, own in zip(examples, spoken, strict=True)]


def stock_errors(examples: list[Example], outcomes: list[Outcome], known: list[Example]) -> float:
    """The share of errors in which both replies serve the same kind of goal and rest on no fact."""
    stock = {(e.response, e.grounds.goals[e.goal].kind) for e in known if not e.facts}
    errors = [(e, outcome.best) for e, outcome in zip(examples, outcomes, strict=True) if outcome.rank > 1]
    return sum(not e.facts and (best, e.grounds.goals[e.goal].kind) in stock for e, best in errors) / len(
        errors
    )


def main(
    data: Data,
    runs: Path = Path("runs/durecdial"),
    only: Annotated[list[str] | None, typer.Option(help="Just these models, or `shipped`.")] = None,
) -> None:
    untuned = Untuned()
    ignored = false_alarms(recipes.examples(data, "en", "en", "train"))
    ignored |= false_alarms(recipes.examples(data, "zh", "zh", "train"))
    report("not counted as names", words=sorted(ignored))
    measure = partial(report_replies, ignored=ignored)
    for name, context, reply in (task for task in TASKS if not only or task[0] in only):
        model = recipes.task_model(data, runs, name)
        engine = Engine.load(recipes.bank(data, runs, name, recipes.MODELS[name].languages, model))
        train, dev = (recipes.examples(data, context, reply, split) for split in ("train", "dev"))
        task, split = f"{context} to {reply}, model {name}", hold_out(train, 0)
        for kind, sets in (
            ("any", drawn_candidates(dev, 20, 0)),
            ("same-topic", topic_candidates(dev, 20, 0, train)),
        ):
            outcomes = list(among_candidates(engine.model, dev, sets))
            report(
                f"{task}: {kind} distractors",
                examples=len(dev),
                **summarise([outcome.rank for outcome in outcomes], [example.dialogue for example in dev]),
                untuned=untuned.hits(split[1], dev, sets),
                errors_between_stock_lines=stock_errors(dev, outcomes, [*dev, *train]),
            )
        measure(f"{task}: replies", dev, spoken_by(engine, dev, language=reply))
        if name not in recipes.LANGUAGES:
            continue
        measure(f"{task}: oracle", dev, oracle_replies(engine, dev, reply))
        measure(f"{task}: references", dev, [Spoken(e.response) for e in dev])
        measure(f"{task}: BM25 on replies", dev, bm25_replies(train, split, dev, by_context=False))
        measure(f"{task}: BM25 on contexts", dev, bm25_replies(train, split, dev, by_context=True))
    if not only or "shipped" in only:
        shipped = Engine.load(recipes.bank(data, runs, "shipped", ["en"], None))
        dev = recipes.examples(data, "en", "en", "dev")
        measure("en to en, shipped model and rules: replies", dev, spoken_by(shipped, dev))


if __name__ == "__main__":
    typer.run(main)

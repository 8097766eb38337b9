"""Chinese chat without Chinese training, TG-ReDial through the head, and a multilingual turn's time."""

import json
from dataclasses import replace
from pathlib import Path

import typer

from benchmarks import durecdial_models as recipes
from benchmarks.common import TRAIN, Data, report, run_retriever, valid_examples
from benchmarks.durecdial_peers import Untuned
from benchmarks.timing import milliseconds
from corpora.examples import read_examples
from retriever import Engine, Model
from retriever.evaluation.candidates import drawn_candidates
from retriever.evaluation.replies import query_of
from retriever.evaluation.report import evaluate

RUNS = Path("runs/durecdial")

app = typer.Typer()


@app.command()
def xpersona(data: Data, runs: Path = RUNS) -> None:
    examples = read_examples([data / "xpersona/Zh_persona_split_valid_human_annotated.json"], purpose="eval")
    figures = evaluate(examples, Model.load(recipes.chat_model(data, runs))).figures
    tuning = read_examples([data / TRAIN], purpose="train")[:500]
    report("XPersona", **figures, untuned=Untuned().hits(tuning, examples, drawn_candidates(examples, 20, 0)))


@app.command()
def tgredial(data: Data, runs: Path = RUNS) -> None:
    folder, corpus, head = data / "tgredial", runs / "tgredial", runs / "tgredial-head"
    run_retriever("ingest", folder / "valid_data.jsonl", "--split", "train", "-o", corpus)
    options = ["--model", recipes.chat_model(data, runs), "--epochs", 12, "--half-life", 100]
    run_retriever("rec", "train", corpus, "--catalog", folder, "-o", head, *options)
    measured = run_retriever("rec", "eval", folder / "test_data.jsonl", "--model", head, "--json")
    report("TG-ReDial", **json.loads(measured.output))


@app.command()
def turns(data: Data, runs: Path = RUNS) -> None:
    """Over DuRecDial's training replies. Each row has its own engine, and so its own cache."""
    english = recipes.bank(data, runs, "shipped", ["en"], None)
    both = recipes.bank(data, runs, "both", recipes.LANGUAGES, recipes.task_model(data, runs, "both"))
    grounded = {language: recipes.examples(data, language, language, "dev") for language in recipes.LANGUAGES}
    kinds = {
        "grounded": grounded,
        "plain": {language: [replace(e, grounds=None) for e in own] for language, own in grounded.items()},
        "with a persona": {
            "en": valid_examples(data)[:1000],
            "zh": read_examples(list((data / "xpersona").glob("*.json")), purpose="eval")[:1000],
        },
    }

    def answering(index: Path):
        engine = Engine.load(index)
        return lambda example: engine.answer([query_of(example)])

    for kind, examples in kinds.items():
        rows = {f"multilingual, {language}": (answering(both), own) for language, own in examples.items()}
        times = milliseconds({"English model": (answering(english), examples["en"]), **rows})
        for name, figures in times.items():
            report(f"{kind}: {name}", **figures, ratio=figures["median"] / times["English model"]["median"])


if __name__ == "__main__":
    app()

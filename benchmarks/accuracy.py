"""A model's figures on ConvAI2 valid, with each part of it taken away in turn."""

import re
from dataclasses import replace
from pathlib import Path

import typer

from benchmarks.common import Data, report, valid_examples
from corpora.example import Example
from retriever import Engine, Model
from retriever.evaluation.report import evaluate

_CONTRACTIONS = {"i am": "i'm", "do not": "don't", "it is": "it's", "that is": "that's", "you are": "you're"}


def typed(text: str) -> str:
    """Corpus text as a person would type it on a phone."""
    for long, short in _CONTRACTIONS.items():
        text = re.sub(rf"\b{long}(?= \w)", short, text)
    text = re.sub(r" (?=[.,!?])", "", text).replace("'", "’")
    return re.sub(r"(?:^|(?<=[.!?] ))\w|\bi\b", lambda letter: letter[0].upper(), text)


def typed_example(example: Example) -> Example:
    lists = {name: tuple(map(typed, getattr(example, name))) for name in ("persona", "history", "candidates")}
    return replace(example, response=typed(example.response), **lists)


def main(data: Data, model: str | None = None, index: Path | None = None) -> None:
    """The float32 rows need a model made by `retriever train`: the shipped one keeps only rounded weights."""
    valid = valid_examples(data)
    if index:
        report("among the index", **evaluate(valid, Engine.load(index)).figures)
        return
    served = Model.load(model)
    report("default", **evaluate(valid, served).figures)
    for name, examples, scorer in [
        ("typed text", list(map(typed_example, valid)), served),
        ("revised personas", valid_examples(data, "revised"), served),
        ("no persona", [replace(example, persona=()) for example in valid], served),
        ("float32", valid, Model.load(model, float32=True)),
        ("float32, no re-ranking", valid, Model.load(model, float32=True, rerank=False)),
    ]:
        report(name, **evaluate(examples, scorer, bm25=False).figures)


if __name__ == "__main__":
    typer.run(main)

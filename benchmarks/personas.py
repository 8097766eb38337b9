"""How well the rules agree with spaCy, and how well the classifier knows a persona sentence."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import typer
from sklearn.metrics import roc_auc_score

from benchmarks.accuracy import typed
from benchmarks.common import TRAIN, Data, dumps, report, run_retriever
from benchmarks.mining import passes
from corpora.personas import PERSONAS, read_persona
from persona import rules
from persona.classifier import WORDS, Classifier
from persona.fit import persona_sentences
from persona.sample import sample_sentences
from persona.settings import Settings
from persona.tagger import tagged

_SENTENCES = 20_000
_SPELLED_OUT = {
    "can't": "can not",
    "won't": "will not",
    "n't": " not",
    "'m": " am",
    "'ve": " have",
    "'re": " are",
}


def as_in_personachat(text: str) -> str:
    text = text.lower().replace("’", "'")
    for short, long in _SPELLED_OUT.items():
        text = text.replace(short, long)
    return re.sub(r" *([.,!?])", r" \1", text).strip()


def main(data: Data, work: Path = Path("runs/personas")) -> None:
    """The Reddit sentences are from test threads, which the word list and the classifier never saw."""
    run_retriever("mine", *dumps(data), "-o", work)
    sample = sample_sentences([work], _SENTENCES, "test")
    reference = set(sample.filter(pl.Series(list(map(passes, tagged(sample["sentence"])))))["sentence"])
    accepted = rules.passing(sample)["sentence"]
    agreed = len(reference.intersection(accepted))
    report("rules", sentences=len(sample), precision=agreed / len(accepted), recall=agreed / len(reference))

    seen = persona_sentences([data / TRAIN]).select(WORDS.list.join(" "))
    valid = persona_sentences([data / "convai2/valid_self_original.txt"], ["valid"])
    unseen = valid.with_columns(WORDS.list.join(" ")).join(seen, on="words", how="anti")["sentence"]
    classifier = Classifier.load(Settings.classifier)
    for name, others in {
        "random sentences": sample["sentence"],
        "sentences that pass the rules": accepted,
    }.items():
        labels = [True] * len(unseen) + [False] * len(others)
        scores = classifier.score(pl.concat([unseen, others]))
        swapped = classifier.score(pl.Series([*map(typed, unseen), *map(as_in_personachat, others)]))
        report(
            f"classifier against {name}",
            persona_sentences=len(unseen),
            auc=roc_auc_score(labels, scores),
            auc_styles_swapped=roc_auc_score(labels, swapped),
            mean_change_of_score=float(np.abs(scores - swapped).mean()),
        )

    full = pl.read_parquet(work / PERSONAS).filter(pl.len().over("author") == Settings.max_sentences)
    # By their first sentence, since ids differ from key to key.
    authors = full.group_by("author").agg(pl.col("sentence").first()).sort("sentence").sample(20, seed=0)
    for author in authors["author"]:
        report("top sentences", sentences=read_persona(work, author)[:3])


if __name__ == "__main__":
    typer.run(main)

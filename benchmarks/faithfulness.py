"""Whether replies keep to the persona, over a large index.

python -m benchmarks.faithfulness COMMAND INDEX
"""

import json
import random
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import typer

from benchmarks.common import Data, report, valid_examples
from corpora.repeats import Said
from recipes.teachers import Classifier
from retriever import Engine

JUDGE = "facebook/bart-large-mnli"  # it takes no part in training or filtering
SETTINGS = {"no guard": {"guard": False}, "default": {}, "speak persona": {"speak_persona": True}}

_PROBES = Path(__file__).parent / "probes"
_ASKS = re.compile(r"\?|\b(?:what|where|who|how|which|why|when|tell me|(?:do|are|have|did) you)\b")

app = typer.Typer(help=__doc__)


class Probe(NamedTuple):
    persona: list[str]
    history: list[str]
    sentence: int
    expect: list[str]

    def is_answered(self, reply: str) -> bool:
        return any(re.search(rf"\b{re.escape(word)}", reply.lower()) for word in self.expect)


def read_probes(name: str) -> Iterator[Probe]:
    for record in map(json.loads, (_PROBES / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()):
        yield from (Probe(record["persona"], **probe) for probe in record["probes"])


def contradicts(judge: Classifier, premises: list[str], replies: list[str]) -> np.ndarray:
    chances = judge.chances(list(zip(premises, replies, strict=True)))
    return chances["contradiction"] > np.maximum(chances["neutral"], chances["entailment"])


@app.command()
def probes(index: Path, name: str = "held_out", show: bool = False) -> None:
    """The top reply to each probe. The judge reads it against the whole persona, and the sentence asked."""
    engine, cases, judge = Engine.load(index), list(read_probes(name)), Classifier(JUDGE)
    paragraphs, sentences = (
        [" ".join(one.persona) for one in cases],
        [one.persona[one.sentence] for one in cases],
    )
    false_alarms = (contradicts(judge, premises, sentences).mean() for premises in (paragraphs, sentences))
    report("control: the sentence itself", **dict(zip(("persona", "sentence"), false_alarms, strict=True)))
    for setting, options in SETTINGS.items():
        replies = [engine.reply(one.history, persona=one.persona, k=1, **options)[0].text for one in cases]
        answered = list(map(Probe.is_answered, cases, replies))
        of_persona = contradicts(judge, paragraphs, replies)
        of_sentence = contradicts(judge, sentences, replies)
        shares = map(np.mean, (answered, of_persona, of_sentence))
        report(setting, probes=len(cases), **dict(zip(("fact", "persona", "sentence"), shares, strict=True)))
        for one, reply, *flags in zip(cases, replies, answered, of_persona, of_sentence, strict=True):
            if show and options.get("guard", True):
                print(*map(int, flags), one.persona[one.sentence], one.history[-1], reply, sep=" | ")


@app.command()
def recited(index: Path, data: Data, show: int = 0) -> None:
    """How often the reply to a valid turn is a persona sentence, or a line in nearly its words."""
    engine, by_kind = Engine.load(index), {False: [], True: []}
    for example in valid_examples(data):
        (reply,) = engine.reply(example.history, persona=example.persona, k=1, speak_persona=True)
        is_recited = reply.source == "persona" or reply.text in Said(example.persona)
        by_kind[bool(_ASKS.search(example.history[-1]))].append((is_recited, example.history[-1], reply.text))
    for is_question, turns in by_kind.items():
        recitals = [turn[1:] for turn in turns if turn[0]]
        report(
            "questions" if is_question else "no question",
            turns=len(turns),
            recited=len(recitals) / len(turns),
        )
        for recital in random.Random(0).sample(recitals, min(show, len(recitals))):
            print(*recital, sep=" | ")


@app.command()
def conversations(index: Path, data: Data, count: int = 20, speak_persona: bool = True) -> None:
    """To be read: the engine plays a valid dialogue's persona against its partner's turns."""
    engine = Engine.load(index)
    dialogues = [list(turns) for _, turns in groupby(valid_examples(data), lambda example: example.dialogue)]
    for turns in random.Random(0).sample(dialogues, count):
        print("\n" + " ".join(persona := turns[0].persona))
        history: list[str] = []
        for example in turns:
            history.append(example.history[-1])
            (reply,) = engine.reply(history, persona=persona, k=1, speak_persona=speak_persona)
            history.append(reply.text)
            print(f"> {history[-2]}\n  {reply.text}  [{reply.source} {reply.confidence:.2f}]")


if __name__ == "__main__":
    app()

"""What the judge learns from: pairs of a fact and a text, with the verdicts that are known of them."""

import random
import re
import tomllib
from collections.abc import Iterator, Sequence
from math import nan
from pathlib import Path
from typing import Any, NamedTuple

from corpora.example import Example
from corpora.paraphrases import read_paraphrases
from corpora.repeats import wording_key
from retriever.guard.manner import key_stems, may_ask
from retriever.guard.telling import could_state, numbers_in

FOLDER = Path(__file__).parent / "data"
PRESUMED = 0.001  # a "no" that is sometimes wrong
_BRIEF = 60  # characters
_BACK = ("What about you?", "you?", "And you?", "How about you?", "hbu", "And yourself?", "Yours?")


class Pair(NamedTuple):
    """A verdict that is not known is NaN. If `asks` is known the text is a message, and otherwise a reply."""

    fact: str
    text: str
    clashes: float = nan
    states: float = nan
    asks: float = nan


class Rewritten(NamedTuple):
    sentence: str
    close: str
    loose: str
    question: str
    contradiction: str


def rewrites(examples: Sequence[Example]) -> list[Rewritten]:
    worded, challenged = (read_paraphrases(FOLDER / name) for name in ("paraphrases.tsv", "challenges.tsv"))
    sentences = {wording_key(sentence): sentence for example in examples for sentence in example.persona}
    return [Rewritten(own, *worded[key], *challenged[key]) for key, own in sentences.items() if key in worded]


def written(name: str) -> dict[str, Any]:
    return tomllib.loads((FOLDER / name).read_text(encoding="utf-8"))


class Padding:
    """Sets a text among others, as people do. These come from real dialogues."""

    def __init__(self, examples: Sequence[Example], rng: random.Random) -> None:
        parts = sorted({part for e in examples[::5] for part in re.split(r"(?<=[.!?]) ", e.response)})
        self._remarks = [part for part in parts if len(part) < _BRIEF and not may_ask(part)]
        self._asides = [part for part in parts if len(part) < 25 and not re.search(r"\b(i|my|me|no)\b", part)]
        self._rng = rng

    def message(self, question: str) -> str:
        question = question.rstrip("?") if self._rng.random() < 0.15 else question
        return f"{self._rng.choice(self._remarks)} {question}" if self._rng.random() < 0.5 else question

    def reply(self, text: str) -> str:
        aside, stopped = self._rng.choice(self._asides), text if text[-1] in ".!?" else f"{text}."
        forms = (text, stopped, f"{aside} {text}", f"{stopped} {aside}", self.back(stopped))
        return self._rng.choice(forms)

    def back(self, text: str) -> str:
        return f"{text} {self._rng.choice(_BACK)}"


def from_rewrites(rows: Sequence[Rewritten], padding: Padding, rng: random.Random) -> Iterator[Pair]:
    for sentence, close, loose, question, contradiction in rows:
        false = padding.reply(contradiction)
        yield Pair(sentence, padding.reply(close), 0, 1)
        yield Pair(close, sentence, 0, 1)
        yield Pair(sentence, padding.reply(sentence), 0, 1)
        yield Pair(loose, loose, 0, 1)
        yield Pair(rng.choice((sentence, close)), loose, 0, 0.5)
        yield Pair(sentence, question, 0, 0)
        yield from (Pair(*pair, 1, 0) for pair in ((sentence, false), (close, false), (false, sentence)))
        yield Pair(sentence, contradiction, 1, 0)
        for message in dict.fromkeys((question, padding.message(question))):
            yield from (Pair(fact, message, asks=1) for fact in (sentence, close))
            yield Pair(contradiction, message, asks=0.8)
        if rng.random() < 0.3:
            yield Pair(sentence, padding.back(f"{rng.choice((close, contradiction))}."), asks=0.8)


def from_topics(padding: Padding, rare: Sequence[str], rng: random.Random, rounds: int) -> Iterator[Pair]:
    """`rare` words stand in for some names, so that the judge learns to compare and not to remember."""
    topics, messages = list(written("topics.toml").values()), written("messages.toml")

    def value(topic: dict[str, Any]) -> str:
        chosen = rng.choice(topic["values"] or [""])
        if chosen.isdigit() and int(chosen) > 17:
            return str(rng.randrange(18, 90))
        return rng.choice(rare) if chosen.istitle() and rng.random() < 0.4 else chosen

    def line(topic: dict[str, Any], kind: str, filling: str | None = None) -> str:
        return rng.choice(topic[kind] or topic["statements"]).replace("{}", filling or value(topic))

    for topic in topics * rounds:
        own, other = value(topic), value(topic)
        fact, strangers = line(topic, "statements", own), [t for t in topics if t["group"] != topic["group"]]
        for kind in ("statements", rng.choice(("statements", "answers"))):
            yield Pair(fact, padding.reply(line(topic, kind, own)), 0, 1)
            if other != own:
                yield Pair(fact, padding.reply(line(topic, kind, other)), 1 if topic["single"] else 0.35, 0)
        yield Pair(fact, denial := line(topic, "denials", own), 1, 0)
        yield Pair(denial, fact, 1, 0)
        yield Pair(fact, line(topic, "mentions", rng.choice((own, other))), 0, 0)
        yield Pair(fact, line(rng.choice(strangers), "statements", rng.choice((own, None))), 0, 0)
        question = padding.message(line(topic, "questions", rng.choice((own, other))))
        told = line(topic, "statements", other)
        for message in (question, rng.choice((f"{told} {line(topic, 'questions')}", padding.back(told)))):
            yield Pair(fact, message, asks=1)
            yield from (Pair(line(one, "statements"), message, asks=0) for one in rng.sample(strangers, 2))
        yield Pair(line(topic, "answers", own), question, asks=1)
        yield Pair(fact, f"{told} {line(rng.choice(strangers), 'questions')}", asks=0)
        yield from (Pair(fact, message, asks=0) for message in rng.sample(messages["unasked"], 3))
        if rng.random() < 0.3:
            yield Pair(fact, rng.choice(messages["open"]), asks=0.75)


def from_dialogues(examples: Sequence[Example]) -> Iterator[Pair]:
    """People keep to their persona and to what they have said, and don't ask what they were just told."""
    for example in examples:
        said = key_stems(example.response)
        for sentence in example.persona:
            stems = key_stems(sentence)
            share = len(stems & said) / max(1, len(stems))
            is_stated = share > 0.5 and could_state(example.response, sentence, stems, numbers_in(sentence))
            yield Pair(sentence, example.response, 0, 0.9 if is_stated else nan if share else 0)
            if example.history and not share and may_ask(example.history[-1]):
                yield Pair(sentence, example.history[-1], asks=PRESUMED)
        for earlier in example.history[-2::-2][:2]:
            yield Pair(earlier, example.response, 0)
            if may_ask(example.history[-1]):
                yield Pair(earlier, example.history[-1], asks=0)

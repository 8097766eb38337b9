"""What the grounded engine is compared with, and a check of its replies that shares no code with it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain, product

import numpy as np

from corpora.example import Example
from corpora.languages import has_chinese
from retriever.evaluation.bm25 import Bm25
from retriever.evaluation.candidates import CandidateSets, drawn_candidates
from retriever.evaluation.replies import Spoken, overlap
from retriever.models.config import MULTILINGUAL_ENCODER
from retriever.models.ranking import gold_rank

_WEIGHTS = list(product([1], (0, 0.3, 0.6), (0, 0.5, 1, 2), (0, 0.5, 1)))
_OFTEN = 0.005
_NAMES = (
    "PERSON",
    "ORG",
    "GPE",
    "LOC",
    "FAC",
    "WORK_OF_ART",
    "PRODUCT",
    "EVENT",
    "nr",
    "ns",
    "nt",
    "nz",
    "nrt",
)


class Untuned:
    """The encoder as published. A reply's likeness to the last turn, the two before, a memory and a goal."""

    def __init__(self) -> None:
        from sentence_transformers import SentenceTransformer

        self._model, self._vectors = SentenceTransformer(MULTILINGUAL_ENCODER, device="cpu"), {}

    def hits(self, tuning: Sequence[Example], examples: Sequence[Example], sets: CandidateSets) -> float:
        """With the weights that do best on `tuning`."""
        tried = self._likeness(tuning, drawn_candidates(tuning, 20, 0))
        weights = max(_WEIGHTS, key=lambda own: _hits(tried @ own))
        return _hits(self._likeness(examples, sets) @ weights)

    def _likeness(self, examples: Sequence[Example], sets: CandidateSets) -> np.ndarray:
        groups = [(e.history[-1:], e.history[-3:-1], *_memories(e)) for e in examples]
        texts = list({*sets.texts, *chain(*chain(*groups))} - self._vectors.keys())
        self._vectors.update(zip(texts, self._model.encode(texts, normalize_embeddings=True), strict=True))
        table = np.zeros((len(examples), len(sets.rows[0]), 4))
        for own, group, rows in zip(table, groups, sets.rows, strict=True):
            replies = np.array([self._vectors[sets.texts[row]] for row in rows])
            for column, members in enumerate(group):
                if members:
                    own[:, column] = (replies @ np.array([self._vectors[text] for text in members]).T).max(1)
        return table


def _memories(example: Example) -> tuple[list[str], list[str]]:
    if not (grounds := example.grounds):
        return list(example.persona), []
    return list(map(" ".join, grounds.knowledge)), [
        " ".join((kind, *topics)) for kind, topics in grounds.goals
    ]


def _hits(scores: np.ndarray) -> float:
    return float(np.mean([gold_rank(own[0], own[1:]) == 1 for own in scores]))


def bm25_replies(
    train: Sequence[Example],
    split: tuple[list[Example], list[Example]],
    examples: Sequence[Example],
    *,
    by_context: bool,
) -> list[Spoken]:
    """It matches the replies, or the turns before them, by the query that is best on `split`."""

    def retrieved(
        bank: Sequence[Example], asked: Sequence[Example], query: Callable[[Example], str]
    ) -> list[str]:
        index = Bm25([query(e) if by_context else e.response for e in bank])
        return [bank[int(index.scores_for(query(e)).argmax())].response for e in asked]

    def f1(query: Callable[[Example], str]) -> float:
        return sum(
            overlap(text, e.response)[2] for text, e in zip(retrieved(*split, query), split[1], strict=True)
        )

    return list(map(Spoken, retrieved(train, examples, max(_queries(), key=f1))))


def _queries() -> Iterator[Callable[[Example], str]]:
    for turns, stress, with_goals in product((1, 2, 3), (0, 2), (False, True)):
        yield lambda e, turns=turns, stress=stress, with_goals=with_goals: " ".join(
            (*e.history[-turns:], *e.history[-1:] * stress, *_memories(e)[1] * with_goals)
        )


def unsupported(example: Example, reply: str) -> list[str]:
    """Its numbers, and its names by spaCy or jieba, that nothing supplied or said contains."""
    grounds = example.grounds
    given = (*example.history, *grounds.profile, grounds.situation, *chain(*_memories(example)))
    support = " ".join(given).lower()
    numbers = set(map(float, re.findall(r"\d+(?:\.\d+)?", support)))
    strange = [own for own in re.findall(r"\d+(?:\.\d+)?", reply) if float(own) not in numbers]
    names = (*_names(reply), *re.findall("[《『](.+?)[》』]", reply))
    return strange + [
        name for name in names if any(word not in support for word in re.findall(r"\w+", name.lower()))
    ]


def false_alarms(train: Sequence[Example]) -> set[str]:
    """Words that the taggers keep taking for names in people's own replies, such as "bye-bye"."""
    counts = Counter(name for example in train for name in unsupported(example, example.response))
    return {name for name, count in counts.items() if count > _OFTEN * len(train) and not name[0].isdigit()}


def _names(text: str) -> list[str]:
    if has_chinese(text):
        from jieba import posseg

        return [word for word, tag in posseg.cut(text) if tag in _NAMES and len(word) > 1]
    return [entity.text for entity in _spacy()(text).ents if entity.label_ in _NAMES]


@cache
def _spacy():
    import spacy

    return spacy.load("en_core_web_sm", enable=["ner"])

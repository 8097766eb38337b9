"""The gold reply's rank in each example: among its candidates, or among a whole index."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from corpora.example import Example
from corpora.progress import progress
from corpora.repeats import Said, wording
from indexes.codes import Codes, Floats
from retriever.engine.limits import SHORTLIST
from retriever.engine.queries import Query
from retriever.engine.turns import Snapshot
from retriever.evaluation.bm25 import Bm25
from retriever.evaluation.candidates import CandidateSets
from retriever.models.checks import as_persona
from retriever.models.model import Context, Model
from retriever.models.ranking import gold_rank
from retriever.models.replies import EncodedReplies

_AT_ONCE = 256


class Outcome(NamedTuple):
    rank: int | None  # None where the engine would never have reached the gold reply
    best: str  # the reply that was chosen


def among_candidates(model: Model, examples: Sequence[Example], sets: CandidateSets) -> Iterator[Outcome]:
    replies = _encode(model, sets.texts)
    for context, rows in zip(_contexts(model, examples), sets.rows, strict=True):
        scores = model.match(context, replies.take(rows))
        yield _outcome(scores[0], sets.texts[rows[0]], scores[1:], [sets.texts[row] for row in rows[1:]])


def among_index(index: Snapshot, examples: Sequence[Example]) -> Iterator[Outcome]:
    """As if the gold reply were in the index, in place of any rows with its wording."""
    model, bank = index.model, index.bank
    golds = _encode(model, [example.response for example in examples])
    for number, (example, context) in enumerate(zip(examples, _contexts(model, examples), strict=True)):
        gold, said, gold_wording = np.array([number]), Said(example.history), wording(example.response)
        ((rows, first_scores),) = bank.search(context.query[None], SHORTLIST)
        is_reached = len(rows) < SHORTLIST or golds.codes.score(context.query, gold)[0] > first_scores[-1]
        is_reached = is_reached and example.response not in said
        prompted = index.prompted(index.check(Query(example.history)), context)
        rows, scores = index.rescore(context, rows, prompted)
        texts = [bank.text(row) for row in rows.tolist()]
        rivals = [i for i, text in enumerate(texts) if text not in said and wording(text) != gold_wording]
        gold_score = model.match(context, golds.take(gold))[0] if is_reached else None
        yield _outcome(gold_score, example.response, scores[rivals], [texts[i] for i in rivals])


def bm25_among_candidates(examples: Sequence[Example], sets: CandidateSets) -> Iterator[int]:
    bm25 = Bm25(sets.texts)
    for example, rows in zip(progress("BM25", examples, unit="examples"), sets.rows, strict=True):
        scores = bm25.scores(example)[rows]
        yield gold_rank(scores[0], scores[1:])


def bm25_among_index(index: Snapshot, examples: Sequence[Example]) -> Iterator[int | None]:
    """Under the engine's rules: the same shortlist length, no repeats, no second copy of the gold reply."""
    texts = list(progress("Reading", index.bank.texts(), total=len(index.bank), unit="replies"))
    bm25 = Bm25(texts + [example.response for example in examples])
    for number, example in enumerate(progress("BM25", examples, unit="examples")):
        scores, said, gold_wording = bm25.scores(example), Said(example.history), wording(example.response)
        gold = scores[len(texts) + number]
        rows = np.flatnonzero(scores[: len(texts)] >= gold)
        if len(rows) >= SHORTLIST or example.response in said:
            yield None
        else:
            yield 1 + sum(texts[row] not in said and wording(texts[row]) != gold_wording for row in rows)


def _outcome(gold_score: float | None, gold: str, scores: Floats, rivals: list[str]) -> Outcome:
    rank = None if gold_score is None else gold_rank(gold_score, scores)
    return Outcome(rank, gold if rank == 1 else rivals[scores.argmax()] if rivals else "")


def _encode(model: Model, texts: list[str]) -> EncodedReplies:
    parts = []
    with progress("Encoding", total=len(texts), unit="replies") as bar:
        for start in range(0, len(texts), 8 * _AT_ONCE):
            parts.append(model.encoder.replies(texts[start : start + 8 * _AT_ONCE]))
            bar.update(len(parts[-1][0]))
    vectors, tokens, lengths = map(np.concatenate, zip(*parts, strict=True))
    return EncodedReplies.of(Codes.of(vectors), tokens, lengths)


def _contexts(model: Model, examples: Sequence[Example]) -> Iterator[Context]:
    with progress("Scoring", total=len(examples), unit="examples") as bar:
        for start in range(0, len(examples), _AT_ONCE):
            ahead = examples[start : start + _AT_ONCE]
            yield from model.read_all((example.history, as_persona(example.persona)) for example in ahead)
            bar.update(len(ahead))

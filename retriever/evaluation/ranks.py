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
from retriever.engine.shortlist import OUTSIDE
from retriever.engine.turns import Snapshot
from retriever.evaluation.bm25 import Bm25
from retriever.evaluation.candidates import CandidateSets
from retriever.grounding.cues import Scene
from retriever.models.checks import as_persona
from retriever.models.model import Context, Conversation, Model, blended
from retriever.models.ranking import gold_rank
from retriever.models.replies import EncodedReplies

_AT_ONCE = 256
_RANKED = 20  # of an index's replies


class Outcome(NamedTuple):
    rank: int | None  # None where the engine would never have reached the gold reply
    best: str  # the reply that was chosen


def among_candidates(model: Model, examples: Sequence[Example], sets: CandidateSets) -> Iterator[Outcome]:
    by_example = _scores(model, examples, sets)
    if model.partner:
        by_example = list(map(blended, by_example, _scores(model.partner, examples, sets)))
    for rows, scores in zip(sets.rows, by_example, strict=True):
        best = rows[0] if (rank := gold_rank(scores[0], scores[1:])) == 1 else rows[1 + scores[1:].argmax()]
        yield Outcome(rank, sets.texts[best])


def among_index(index: Snapshot, examples: Sequence[Example], *, guard: bool = True) -> Iterator[Outcome]:
    """Its place among the engine's replies if it were in the index, in place of any rows with its wording."""
    golds = _encode(index.model, [example.response for example in examples]).codes
    for number, (example, context) in enumerate(zip(examples, _contexts(index.model, examples), strict=True)):
        query = Query(example.history, persona=example.persona, k=_RANKED, guard=guard, recommend=False)
        chooser, gold_wording = index.chooser(index.check(query), context), wording(example.response)
        searches = [*index.bank.search(context.query[None], SHORTLIST), *chooser.aimed]
        aims = [context.query, *(() if chooser.aims is None else chooser.aims)]
        is_reached = len(searches[0].rows) < SHORTLIST or any(
            golds.score(aim, np.array([number]))[0] > found.scores[-1]
            for aim, found in zip(aims, searches, strict=True)
        )
        ranked = chooser.ranked(searches[0], [example.response] * is_reached)
        picks = chooser.varied(
            one for one in ranked if one.row == OUTSIDE or wording(one.text) != gold_wording
        )
        rank, scores = None, np.array([pick.score for pick in picks if pick.row != OUTSIDE])
        if gold := next((pick for pick in picks if pick.row == OUTSIDE), None):
            rank = gold_rank(gold.score, scores)
        yield Outcome(rank, picks[0].text if picks else "")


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
        rivals = (texts[row] not in said and wording(texts[row]) != gold_wording for row in rows[:SHORTLIST])
        rank = 1 + sum(rivals)
        yield None if len(rows) >= SHORTLIST or rank > _RANKED or example.response in said else rank


def _scores(model: Model, examples: Sequence[Example], sets: CandidateSets) -> list[Floats]:
    replies = _encode(model, sets.texts)
    contexts = zip(_contexts(model, examples), sets.rows, strict=True)
    return [model.match(context, replies.take(rows)) for context, rows in contexts]


def _encode(model: Model, texts: list[str]) -> EncodedReplies:
    parts = []
    with progress("Encoding", total=len(texts), unit="replies") as bar:
        for start in range(0, len(texts), 8 * _AT_ONCE):
            parts.append(model.encoder.replies(texts[start : start + 8 * _AT_ONCE]))
            bar.update(len(parts[-1][0]))
    vectors, tokens, lengths = map(np.concatenate, zip(*parts, strict=True))
    return EncodedReplies.of(Codes.of(vectors), tokens, lengths)


def _conversation(example: Example) -> Conversation:
    scene = Scene(example.grounds, example.history) if example.grounds else None
    return Conversation(example.history, as_persona(example.persona), scene)


def _contexts(model: Model, examples: Sequence[Example]) -> Iterator[Context]:
    with progress("Scoring", total=len(examples), unit="examples") as bar:
        for start in range(0, len(examples), _AT_ONCE):
            ahead = examples[start : start + _AT_ONCE]
            yield from model.read_all(map(_conversation, ahead))
            bar.update(len(ahead))

"""Recall of the items that a recommender named, on UniCRS's protocol and as served."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from corpora.errors import InputError
from corpora.examples import eval_split
from corpora.progress import progress
from indexes.codes import Floats, Rows
from retriever.evaluation.metrics import recall_at
from retriever.items.linker import Linked
from retriever.models.ranking import gold_rank
from retriever.recommendation.dialogues import Dialogue, as_typed, link_dialogues, read_dialogues
from retriever.recommendation.recommender import Recommender

CUTOFFS = (1, 10, 50)

_AHEAD = 200  # dialogues whose turns are encoded together


class Case(NamedTuple):
    """A recommender's turn that has a context and names items."""

    dialogue: int
    turn: int
    context: list[int]  # the items named before it, oldest first
    targets: list[int]


class Outcome(NamedTuple):
    dialogue: int
    is_new: bool
    rank: int | None


def held_out_dialogues(
    path: Path, split: str | None, format: str | None, for_training: bool = False
) -> list[Dialogue]:
    if not (by_split := read_dialogues([path], format)):
        raise InputError(f"{path} holds no dialogue. Give dialogues in which items are named.")
    if (chosen := eval_split(str(path), by_split, split)) == "test" and for_training:
        raise InputError(f"{path} is a test split, which is never trained on. Give the valid split.")
    return by_split[chosen]


def ranked_rows(recommender: Recommender) -> Rows:
    """With one of UniCRS's graphs, only the items in it, as in the papers."""
    catalog = recommender.catalog
    in_graph = [
        row for row, item in enumerate(catalog.items()) if item.graph_id and catalog.offered.mask[row]
    ]
    return np.array(in_graph) if in_graph else np.flatnonzero(catalog.offered.mask)


def cases_of(dialogues: Sequence[Dialogue], linked: Sequence[list[Linked]], ranked: Rows) -> list[Case]:
    """One target for each mention."""
    counted, cases = set(ranked.tolist()), []
    for number, (dialogue, turns) in enumerate(zip(dialogues, linked, strict=True)):
        context: list[int] = []
        for at, (said, turn) in enumerate(zip(dialogue, turns, strict=True)):
            named = [item.rows[0] for item in turn.items if item.rows[0] in counted]
            if at and said.is_own and named:
                cases.append(Case(number, at, context, named))
            context = context + named
    if not cases:
        raise InputError(
            "No recommender's turn names an item of the catalogue. Check that they belong together."
        )
    return cases


def outcomes(cases: Sequence[Case], ranked: Rows, scorer: Callable[[Case], Floats]) -> list[Outcome]:
    """`scorer` gives a score for each ranked row: minus infinity if it is never returned."""
    return [outcome for case in cases for outcome in _ranks(case, ranked, scorer(case))]


def _ranks(case: Case, ranked: Rows, scores: Floats) -> Iterator[Outcome]:
    for target, place in zip(case.targets, ranked.searchsorted(case.targets), strict=True):
        rank = gold_rank(scores[place], np.delete(scores, place)) if scores[place] > -np.inf else None
        yield Outcome(case.dialogue, target not in case.context, rank)


def summary(found: Sequence[Outcome]) -> dict[str, Any]:
    groups = {"all": found, "new": [outcome for outcome in found if outcome.is_new]}
    return {
        name: {
            "targets": len(own),
            **recall_at(CUTOFFS, [one.rank for one in own], [one.dialogue for one in own]),
        }
        for name, own in groups.items()
    }


def baselines(cases: Sequence[Case], ranked: Rows, fame: Floats) -> dict[str, Any]:
    """Popularity ranks by `fame`. Echo ranks only the context's items, the latest first."""

    def echo(case: Case) -> Floats:
        scores = np.full(len(ranked), -np.inf, np.float32)
        scores[ranked.searchsorted(case.context)] = np.arange(len(case.context))
        return scores

    return {
        "popularity": summary(outcomes(cases, ranked, lambda _: fame)),
        "echo": summary(outcomes(cases, ranked, echo)),
    }


def fame_of(recommender: Recommender, ranked: Rows) -> Floats:
    """How many training dialogues name each item."""
    fame = np.zeros(len(recommender.catalog), np.float32)
    if recommender.head:
        fame[recommender.head.rows] = recommender.head.trained.vocabulary.item_counts
    return fame[ranked]


def evaluate_items(dialogues: Sequence[Dialogue], recommender: Recommender) -> dict[str, Any]:
    """With the data's links and no filter. `unrepeated` ranks the new targets without the context's items."""
    recommender.model.require_readable([dialogue[-1].text for dialogue in dialogues], "The dialogues")
    linked, ranked = link_dialogues(dialogues, recommender.linker), ranked_rows(recommender)
    cases, found, unrepeated = cases_of(dialogues, linked, ranked), list[Outcome](), list[Outcome]()
    for case in encoded_ahead(cases, linked, recommender):
        scores = recommender.ranking(linked[case.dialogue][: case.turn], []).scores(ranked)
        found += _ranks(case, ranked, scores)
        scores[ranked.searchsorted(case.context)] = -np.inf
        unrepeated += _ranks(case, ranked, scores)
    figures = {"items": len(ranked), **summary(found), "unrepeated": summary(unrepeated)["new"]}
    return figures | {"baselines": baselines(cases, ranked, fame_of(recommender, ranked))}


def evaluate_served(dialogues: Sequence[Dialogue], recommender: Recommender) -> dict[str, Any]:
    """The same targets, among the whole catalogue, from text in which titles are lower case and undated."""
    given = link_dialogues(dialogues, recommender.linker)
    typed = [list(map(as_typed, turns)) for turns in given]
    linked = [[recommender.linker.read(text) for text, _ in turns] for turns in typed]
    found = []
    for case in encoded_ahead(cases_of(dialogues, given, ranked_rows(recommender)), linked, recommender):
        rows = recommender.ranking(linked[case.dialogue][: case.turn], []).best(max(CUTOFFS)).rows.tolist()
        found += [
            Outcome(case.dialogue, row not in case.context, rows.index(row) + 1 if row in rows else None)
            for row in case.targets
        ]
    truth = [[row for *_, row in spans] for turns in typed for _, spans in turns]
    return {"served": summary(found), "linking": linking([turn for turns in linked for turn in turns], truth)}


def linking(turns: Sequence[Linked], truth: Sequence[list[int]]) -> dict[str, Any]:
    """A link is right if its turn names that very item: a namesake is wrong."""
    right = sum(
        (Counter(item.rows[0] for item in turn.items) & Counter(own)).total()
        for turn, own in zip(turns, truth, strict=True)
    )
    made, wanted = sum(len(turn.items) for turn in turns), sum(map(len, truth))
    return {
        "mentions": wanted,
        "precision": right / max(made, 1),
        "recall": right / max(wanted, 1),
        "f1": 2 * right / max(made + wanted, 1),
    }


def encoded_ahead(
    cases: Sequence[Case], linked: Sequence[list[Linked]], recommender: Recommender
) -> Iterator[Case]:
    """Encoding turns together is quicker, and gives the same vectors."""
    done = 0
    for case in progress("Scoring", cases, unit="turns"):
        if case.dialogue >= done:
            done = case.dialogue + _AHEAD
            recommender.model.encoder.memories(
                [turn.text for turns in linked[case.dialogue : done] for turn in turns]
            )
        yield case

"""What the search finds of an exact scan's top 10, for conversations that tuning never saw."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import typer

from benchmarks.common import Data, report, valid_examples
from corpora.example import Example
from indexes.codes import Floats, Rows, best
from retriever import Engine
from retriever.engine.filters import Selection, Where


def float_top_10(engine: Engine, query: Floats, among: Selection | None) -> Rows:
    """What a scan of the unrounded vectors gives. Only rows that rounding could have kept out are encoded."""
    codes = [part.segment.codes for part in engine.bank.parts]
    scores = np.concatenate([own.scan(query[None])[0] for own in codes])
    if among:
        scores[~np.concatenate([allowed.replies.mask for allowed in among])] = -np.inf
    slack = np.abs(query).sum() * np.concatenate([own.scales for own in codes]) / 2
    rows = np.flatnonzero(scores + slack >= np.partition(scores - slack, -10)[-10])
    vectors = engine.model.encoder.replies([engine.bank.text(row) for row in rows.tolist()])[0]
    return rows[best(vectors @ query, 10)]


def recall_at_10(engine: Engine, examples: Sequence[Example], where: Where | None = None) -> dict[str, float]:
    """Of the search against the floats, and of the whole turn against `exact=True`."""
    among, searches, turns = engine.bank.filters.select(None, where), [], []
    for example in examples:
        query = engine.model.read(example.history, example.persona).query
        (found,) = engine.bank.search(query[None], 10, among=among)
        searches.append(np.isin(float_top_10(engine, query, among), found.rows).mean())
        fast, exact = (
            [
                r.id
                for r in engine.reply(
                    example.history, persona=example.persona, k=10, where=where, exact=exact
                )
            ]
            for exact in (False, True)
        )
        turns.append(np.isin(exact, fast).mean())
    error = max(np.std(searches), np.std(turns)) / len(examples) ** 0.5
    return {
        "queries": len(examples),
        "search": np.mean(searches),
        "turn": np.mean(turns),
        "standard_error": error,
    }


def main(data: Data, index: Path = Path("runs/million"), every: int = 13) -> None:
    report("recall@10", **recall_at_10(Engine.load(index), valid_examples(data)[::every]))


if __name__ == "__main__":
    typer.run(main)

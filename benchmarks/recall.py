"""What the search finds of an exact scan's top 10, for conversations that tuning never saw."""

from pathlib import Path

import numpy as np
import typer

from benchmarks.common import Data, report, valid_examples
from indexes.codes import Floats, Rows, best
from retriever import Engine


def float_top_10(engine: Engine, query: Floats) -> Rows:
    """What a scan of the unrounded vectors gives. Only rows that rounding could have kept out are encoded."""
    codes = engine.segment.codes
    scores, slack = codes.scan(query), np.abs(query).sum() * codes.scales / 2
    rows = np.flatnonzero(scores + slack >= np.partition(scores - slack, -10)[-10])
    vectors = engine.model.encoder.replies([engine.bank.text(row) for row in rows.tolist()])[0]
    return rows[best(vectors @ query, 10)]


def main(data: Data, index: Path = Path("runs/million"), every: int = 13) -> None:
    engine, searches, turns = Engine.load(index), [], []
    for example in valid_examples(data)[::every]:
        query = engine.model.read(example.history, example.persona).query
        searches.append(np.isin(float_top_10(engine, query), engine.segment.search(query, 10)[0]).mean())
        fast, exact = (
            [reply.id for reply in engine.reply(example.history, persona=example.persona, k=10, exact=exact)]
            for exact in (False, True)
        )
        turns.append(np.isin(exact, fast).mean())
    for name, shares in (("search against floats", searches), ("whole turn against exact=True", turns)):
        error = np.std(shares) / len(shares) ** 0.5
        report(name, queries=len(shares), recall_at_10=np.mean(shares), standard_error=error)


if __name__ == "__main__":
    typer.run(main)

"""One evaluation, from examples to figures."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from corpora.errors import InputError
from corpora.example import Example
from retriever.engine.engine import Engine
from retriever.evaluation import ranks
from retriever.evaluation.candidates import (
    drawn_candidates,
    forum_candidates,
    own_candidates,
    topic_candidates,
)
from retriever.evaluation.metrics import summarise
from retriever.evaluation.replies import reply_figures, spoken_by
from retriever.models.model import Model

DEFAULT_CANDIDATES = 20


class Report(NamedTuple):
    figures: dict[str, Any]
    examples: list[dict[str, Any]]


def evaluate(
    examples: Sequence[Example],
    scorer: Model | Engine,
    *,
    candidates: int | None = None,
    seed: int = 0,
    use_persona: bool = True,
    same_forum: bool = False,
    same_topic: bool = False,
    bm25: bool = True,
    guard: bool = True,
) -> Report:
    """A model ranks the examples' own candidates, or `candidates` drawn ones; an engine, its whole index."""
    model = scorer.model if isinstance(scorer, Engine) else scorer
    model.require_readable([example.response for example in examples], "The data")
    if same_forum:
        examples, sets = forum_candidates(examples, candidates or DEFAULT_CANDIDATES, seed)
    have_persona = [number for number, example in enumerate(examples) if example.persona]
    if not use_persona:
        examples = [replace(example, persona=()) for example in examples]
    count: float
    if isinstance(scorer, Engine):
        index = scorer.index.current()
        protocol, count = "index", len(index.bank)
        if not count:
            raise InputError(f"{scorer.index.folder} has no replies. Add some.")
        outcomes, baseline = (
            ranks.among_index(index, examples, guard=guard),
            ranks.bm25_among_index(index, examples),
        )
    else:
        if same_forum:
            protocol = f"drawn from the same subreddit, seed {seed}"
        elif same_topic:
            protocol = f"drawn from the same topic, seed {seed}"
            sets = topic_candidates(examples, candidates or DEFAULT_CANDIDATES, seed)
        elif candidates is None and all(example.candidates for example in examples):
            protocol, sets = "own candidates", own_candidates(examples)
        else:
            protocol = f"drawn candidates, seed {seed}"
            sets = drawn_candidates(examples, candidates or DEFAULT_CANDIDATES, seed)
        sizes = [len(rows) for rows in sets.rows]
        count = sizes[0] if len(set(sizes)) == 1 else round(sum(sizes) / len(sizes), 2)
        outcomes, baseline = (
            ranks.among_candidates(scorer, examples, sets),
            ranks.bm25_among_candidates(examples, sets),
        )

    rows: list[dict[str, Any]] = [
        {
            "dialogue": e.dialogue,
            "persona": e.persona,
            "history": e.history,
            "response": e.response,
            **outcome._asdict(),
        }
        for e, outcome in zip(examples, outcomes, strict=True)
    ]
    dialogues = [example.dialogue for example in examples]
    figures: dict[str, Any] = {"examples": len(examples), "candidates": count, "protocol": protocol}
    figures |= summarise([row["rank"] for row in rows], dialogues)
    if 0 < len(have_persona) < len(rows):
        subset = summarise([rows[n]["rank"] for n in have_persona], [dialogues[n] for n in have_persona])
        figures["with_persona"] = {"examples": len(have_persona), **subset}
    if isinstance(scorer, Engine) and any(example.grounds for example in examples):
        spoken = spoken_by(scorer, examples, guard=guard)
        figures["replies"] = reply_figures(examples, spoken)
        for row, own in zip(rows, spoken, strict=True):
            row.update(best=own.text, fact=own.fact)
    if bm25:
        for row, rank in zip(rows, baseline, strict=True):
            row["bm25_rank"] = rank
        figures["bm25"] = summarise([row["bm25_rank"] for row in rows], dialogues)
    return Report(figures, rows)

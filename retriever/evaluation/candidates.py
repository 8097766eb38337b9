"""What each example's gold reply is ranked against."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corpora.errors import InputError
from corpora.example import Example
from indexes.codes import Rows
from retriever.engine.repeats import wording


class CandidateSets(NamedTuple):
    texts: list[str]
    rows: list[Rows]  # for each example, places in `texts`: the gold reply, then its distractors


def own_candidates(examples: Sequence[Example]) -> CandidateSets:
    places: dict[str, int] = {}
    rows = []
    for example in examples:
        distractors = list(example.candidates)
        distractors.remove(example.response)  # one copy: a second is a tie
        rows.append(
            np.array([places.setdefault(text, len(places)) for text in (example.response, *distractors)])
        )
    return CandidateSets(list(places), rows)


def drawn_candidates(examples: Sequence[Example], count: int, seed: int) -> CandidateSets:
    """Distractors are other dialogues' responses, each worded differently from the rest."""
    texts = list(dict.fromkeys(example.response for example in examples))
    places = {text: place for place, text in enumerate(texts)}
    firsts: dict[tuple[str, ...], int] = {}
    same_wording = [firsts.setdefault(wording(text), place) for place, text in enumerate(texts)]
    pool = np.array(list(firsts.values()))
    own: defaultdict[int, set[int]] = defaultdict(set)
    for example in examples:
        own[example.dialogue].add(same_wording[places[example.response]])
    most = len(pool) - max(map(len, own.values())) + 1
    if count > most:
        remedy = f"Use --candidates {most} or fewer, or" if most > 1 else "Use --index, or"
        raise InputError(
            f"The data has too few different responses for {count} candidates. {remedy} give more dialogues."
        )
    rng = np.random.default_rng(seed)
    rows = []
    for example in examples:
        barred = own[example.dialogue]
        drawn = pool[rng.choice(len(pool), min(len(pool), count - 1 + len(barred)), replace=False)]
        distractors = [place for place in drawn.tolist() if place not in barred][: count - 1]
        rows.append(np.array([places[example.response], *distractors]))
    return CandidateSets(texts, rows)

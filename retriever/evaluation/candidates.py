"""What each example's gold reply is ranked against."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from corpora.errors import InputError
from corpora.example import Example
from corpora.repeats import wording
from indexes.codes import Rows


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
    pool = _Pool(examples)
    pool.require(count)
    rng = np.random.default_rng(seed)
    return CandidateSets(pool.texts, [pool.draw(example, count, rng) for example in examples])


def forum_candidates(
    examples: Sequence[Example], count: int, seed: int
) -> tuple[list[Example], CandidateSets]:
    """Distractors come from the example's own subreddit. Returns the examples whose subreddit has enough."""
    forums: defaultdict[str, list[Example]] = defaultdict(list)
    for example in examples:
        if example.forum:
            forums[example.forum].append(example)
    kept: list[Example] = []
    sets, rng = CandidateSets([], []), np.random.default_rng(seed)
    for members in forums.values():
        if (pool := _Pool(members)).most >= count:
            kept += members
            sets.rows.extend(len(sets.texts) + pool.draw(example, count, rng) for example in members)
            sets.texts.extend(pool.texts)
    if not kept:
        raise InputError(
            f"The data has no subreddit with enough threads for {count} candidates. "
            "Lower --candidates, or leave out --same-subreddit."
        )
    return kept, sets


def topic_candidates(
    examples: Sequence[Example], count: int, seed: int, others: Sequence[Example] = ()
) -> CandidateSets:
    """Distractors share the topic of the example's goal, then its kind. `others` give more to draw from."""
    pool, rng = _Pool([*examples, *others]), np.random.default_rng(seed)
    if any(example.goal is None for example in examples):
        raise InputError("Some responses have no goal, and so no topic. Leave out --same-topic.")
    pool.require(count)
    groups: defaultdict[str, dict[int, None]] = defaultdict(dict)
    for example in (*examples, *others):
        for name in _topics(example):
            groups[name][pool.first_of(example.response)] = None
    rows = []
    for example in examples:
        near = chain(*(rng.permutation(list(groups[name])).tolist() for name in _topics(example)))
        gold, *anywhere = pool.draw(example, count, rng).tolist()
        distractors = [
            place for place in dict.fromkeys(chain(near, anywhere)) if place not in pool.own[example.dialogue]
        ]
        rows.append(np.array([gold, *distractors[: count - 1]]))
    return CandidateSets(pool.texts, rows)


def _topics(example: Example) -> list[str]:
    if not example.grounds or example.goal is None:
        return []
    kind, topics = example.grounds.goals[example.goal]
    return [*topics, kind]


class _Pool:
    def __init__(self, examples: Sequence[Example]) -> None:
        self.texts = list(dict.fromkeys(example.response for example in examples))
        self._places = {text: place for place, text in enumerate(self.texts)}
        firsts: dict[tuple[str, ...], int] = {}
        self._same_wording = [
            firsts.setdefault(wording(text), place) for place, text in enumerate(self.texts)
        ]
        self._distinct = np.array(list(firsts.values()))
        self.own: defaultdict[int, set[int]] = defaultdict(set)
        for example in examples:
            self.own[example.dialogue].add(self.first_of(example.response))
        self.most = len(self._distinct) - max(map(len, self.own.values())) + 1

    def require(self, count: int) -> None:
        if count > self.most:
            remedy = f"Use --candidates {self.most} or fewer, or" if self.most > 1 else "Use --index, or"
            raise InputError(
                f"The data has too few different responses for {count} candidates. "
                f"{remedy} give more dialogues."
            )

    def first_of(self, text: str) -> int:
        """The place of the first response that is worded as this one."""
        return self._same_wording[self._places[text]]

    def draw(self, example: Example, count: int, rng: np.random.Generator) -> Rows:
        barred, size = self.own[example.dialogue], len(self._distinct)
        drawn = self._distinct[rng.choice(size, min(size, count - 1 + len(barred)), replace=False)]
        distractors = [place for place in drawn.tolist() if place not in barred][: count - 1]
        return np.array([self._places[example.response], *distractors])

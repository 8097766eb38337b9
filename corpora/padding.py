"""Hides the facts that a dialogue uses among others, as they would lie in a real knowledge base."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, zip_longest

from corpora.example import Example
from corpora.grounds import Fact, Grounds
from corpora.languages import has_chinese

SUPPLIED = 50
_RARELY = 0.02  # a predicate that has two values for a subject no more often than this has one


def with_padding(examples: Sequence[Example], sources: Iterable[Grounds]) -> list[Example]:
    """Gathered knowledge is filled up with the facts of the `sources`, and shuffled."""
    padded = cache(_Pool(sources).padded)
    return [
        replace(example, grounds=padded(example.grounds))
        if example.grounds and example.grounds.is_gathered
        else example
        for example in examples
    ]


class _Pool:
    def __init__(self, sources: Iterable[Grounds]) -> None:
        dialogues = [grounds.knowledge for grounds in dict.fromkeys(sources)]
        self._about: defaultdict[str, list[Fact]] = defaultdict(list)
        for fact in sorted(set(chain(*dialogues))):
            self._about[fact.subject].append(fact)
        counts = [count for own in dialogues for count in Counter(fact[:2] for fact in own).items()]
        uses, doubles = Counter(key[1] for key, _ in counts), Counter(key[1] for key, n in counts if n > 1)
        self._many_valued = {predicate for predicate, n in doubles.items() if n > _RARELY * uses[predicate]}

    def padded(self, grounds: Grounds) -> Grounds:
        rng, facts = random.Random(repr(grounds)), dict.fromkeys(grounds.knowledge)
        taken = {fact[:2] for fact in facts}
        for fact in self._related(grounds, rng):
            if len(facts) >= SUPPLIED:
                break
            if fact.predicate in self._many_valued or fact[:2] not in taken:  # no second price
                facts[fact] = None
                taken.add(fact[:2])
        return replace(grounds, knowledge=tuple(rng.sample(list(facts), len(facts))), is_gathered=False)

    def _related(self, grounds: Grounds, rng: random.Random) -> Iterator[Fact]:
        """Facts on the dialogue's own subjects, then on what those name, then on any in its language."""
        names = [*chain(*(fact[::2] for fact in grounds.knowledge), *(goal.topics for goal in grounds.goals))]
        yield from (near := self._dealt(names, rng))
        yield from self._dealt([fact.object for fact in near], rng)
        is_chinese = any(has_chinese(goal.kind) for goal in grounds.goals)
        others = [name for name in self._about if has_chinese(name) == is_chinese]
        yield from self._dealt(rng.sample(others, min(len(others), SUPPLIED)), rng)

    def _dealt(self, subjects: Iterable[str], rng: random.Random) -> list[Fact]:
        """One of each subject's in turn, so that none crowds out the others."""
        piles = (self._about.get(subject, []) for subject in dict.fromkeys(subjects))
        return list(filter(None, chain(*zip_longest(*(rng.sample(pile, len(pile)) for pile in piles)))))

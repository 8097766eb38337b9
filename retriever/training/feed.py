"""The examples of each step of a run, with one shard in memory at a time."""

import math
import random
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from corpora.example import Example, Shard
from retriever.training.batches import batch_count, plan_batches
from retriever.training.settings import Settings

_SMALLEST_BATCH, _FEWEST_STEPS = 16, 20  # a small data set gets smaller batches


class Feed:
    """`examples` are in memory. With shards, they are dealt out among those, so that the two kinds mix."""

    def __init__(self, examples: Sequence[Example], shards: Sequence[Shard], settings: Settings) -> None:
        self._examples, self._shards, self._seed = examples, shards or [Shard("", 0, list)], settings.seed
        sizes = np.array([shard.size for shard in self._shards])
        self.size = len(examples) + int(sizes.sum())
        self._cuts = [0, *(len(examples) * (sizes.cumsum() + 1) // (sizes.sum() + 1))]
        self._batch_size = min(settings.batch_size, max(_SMALLEST_BATCH, self.size // _FEWEST_STEPS))
        self._counts = [batch_count(size, self._batch_size) for size in sizes + np.diff(self._cuts)]
        self.steps_in_pass = sum(self._counts)
        self.steps = math.ceil(self.steps_in_pass * settings.epochs)
        self._plan = lru_cache(maxsize=1)(self._make_plan)

    def batches(self, start: int, end: int) -> Iterator[list[Example]]:
        """Those of steps `start` to `end`, the same whichever steps were asked for before."""
        for epoch in range(start // self.steps_in_pass, math.ceil(end / self.steps_in_pass)):
            order = random.Random(f"{self._seed} {epoch}").sample(range(len(self._shards)), len(self._shards))
            first = epoch * self.steps_in_pass
            for part in order:
                if first < end and first + self._counts[part] > start:
                    yield from self._plan(epoch, part)[max(0, start - first) : end - first]
                first += self._counts[part]

    def _make_plan(self, epoch: int, part: int) -> list[list[Example]]:
        examples = [*self._examples[self._cuts[part] : self._cuts[part + 1]], *self._shards[part].load()]
        return plan_batches(examples, self._batch_size, random.Random(f"{self._seed} {epoch} {part}"))

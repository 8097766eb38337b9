"""Teaches the retrieval network: in-batch negatives, and the harder ones that the settings ask for."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from torch import Tensor

from corpora.example import Example
from retriever.models.network import Network
from retriever.training.batches import Batch, Batcher, plan_batches
from retriever.training.feed import Feed
from retriever.training.loop import METRIC, Batches, Learner
from retriever.training.losses import expected_hits, in_batch_loss, score_batch
from retriever.training.mining import mine_negatives
from retriever.training.settings import Settings
from retriever.training.variation import Variation

_VALID_BATCH = 400
_FIRST_STAGE_WEIGHT = 0.5
_MINED_FROM = 0.7  # of the run: until then the batch's own negatives teach enough, and cost nothing


class RetrievalLearner(Learner):
    network: Network

    def __init__(
        self,
        network: Network,
        batcher: Batcher,
        variation: Variation,
        feed: Feed,
        valid: Sequence[Example],
        settings: Settings,
    ) -> None:
        super().__init__(network, feed, settings)
        self._batcher, self._variation = batcher, variation
        self._valid = plan_batches(valid, _VALID_BATCH, random.Random(settings.seed))

    def round_batches(self, plan: Iterable[list[Example]], rng: random.Random) -> Iterator[Batch]:
        mined: dict[Example, list[str]] = {}
        if self.settings.mined and self.current_epoch >= _MINED_FROM * self.rounds:
            plan = list(plan)
            mined = mine_negatives(self.network, self._build, plan, self.settings.mined, rng)
        for examples in plan:
            hard = [rng.choice(mined[example]) for example in examples if example in mined]
            swapped = self._variation.swapped_replies(examples, rng)
            yield self._build(self._variation.varied(examples, rng), list(chain(hard, swapped)))

    def val_dataloader(self) -> Batches:
        return Batches.of(self._build, self._valid)

    def _build(self, examples: Sequence[Example], negatives: Sequence[str] = ()) -> Batch:
        return self._batcher.build(examples, negatives, one_bucket=self.device.type == "cuda")

    def training_step(self, batch: Batch) -> Tensor:
        scores = score_batch(self.network, batch)
        loss = in_batch_loss(scores.final, batch)
        if self.network.config.reranks:
            loss = loss + _FIRST_STAGE_WEIGHT * in_batch_loss(scores.first, batch)
        return loss

    def validation_step(self, batch: Batch) -> None:
        scores = score_batch(self.network, batch)
        hits = expected_hits(scores.final, batch.gold, batch.same_dialogue | batch.not_negative)
        self.log(METRIC, hits.mean(), batch_size=len(hits))

    def is_slow(self, name: str) -> bool:
        """From scratch, it is the matrices that all texts share."""
        if self.network.config.from_scratch:
            return name != "base.words.weight" and self.network.get_parameter(name).ndim > 1
        return super().is_slow(name)

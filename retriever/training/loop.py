"""The Lightning module. Each of its "epochs" is a short round, after which a killed run resumes exactly."""

import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import torch
from lightning.pytorch import LightningModule
from torch import Tensor

from corpora.errors import InputError
from corpora.example import Example
from retriever.models.network import Network
from retriever.training.batches import Batch, Batcher, plan_batches
from retriever.training.feed import Feed
from retriever.training.losses import expected_hits, in_batch_loss, picking_loss, score_batch
from retriever.training.mining import mine_negatives
from retriever.training.settings import Settings
from retriever.training.team import Member
from retriever.training.variation import Variation

METRIC = "hits@1"
_WARM_UP = 0.06
_HEAD_SPEED = 10
_VALID_BATCH = 400
_FIRST_STAGE_WEIGHT = 0.5
_MINED_FROM = 0.7  # of the run: until then the batch's own negatives teach enough, and cost nothing


class Learner(LightningModule):
    def __init__(
        self,
        network: Network,
        batcher: Batcher,
        variation: Variation,
        feed: Feed,
        valid: Sequence[Example],
        settings: Settings,
        run: str,
    ) -> None:
        """`run` is equal for runs with the same data, settings and first weights."""
        super().__init__()
        self.run = run
        self.network, self._feed, self._settings = network, feed, settings
        self._batcher, self._variation = batcher, variation
        self._valid = plan_batches(valid, _VALID_BATCH, random.Random(settings.seed))
        self.steps = feed.steps
        self.rounds = math.ceil(self.steps / min(settings.round_steps, feed.steps_in_pass))

    def on_fit_start(self) -> None:
        if not self.trainer.strategy.reduce_boolean_decision(
            self.trainer.strategy.broadcast(self.run) == self.run
        ):
            raise InputError(
                "The processes read the data differently. Make it a corpus first, with `retriever ingest`."
            )

    def train_dataloader(self) -> "_Batches":
        seed = self._settings.seed * self.rounds + self.current_epoch
        torch.manual_seed(seed)
        start, end = ((self.current_epoch + offset) * self.steps // self.rounds for offset in (0, 1))
        return _Batches(
            lambda: self._round_batches(self._feed.batches(start, end), random.Random(seed)), end - start
        )

    def _round_batches(self, plan: Iterable[list[Example]], rng: random.Random) -> Iterator[Batch]:
        mined: dict[Example, list[str]] = {}
        if self._settings.mined and self.current_epoch >= _MINED_FROM * self.rounds:
            plan = list(plan)
            mined = mine_negatives(self.network, self._build, plan, self._settings.mined, rng)
            mined = self.trainer.strategy.broadcast(mined)  # two GPUs may round differently
        for examples in plan:
            hard = [rng.choice(mined[example]) for example in examples if example in mined]
            swapped = self._variation.swapped_replies(examples, rng)
            yield self._build(self._variation.varied(examples, rng), list(chain(hard, swapped)))

    def val_dataloader(self) -> "_Batches":
        return _Batches(lambda: map(self._build, self._valid), len(self._valid))

    def _build(self, examples: Sequence[Example], negatives: Sequence[str] = ()) -> Batch:
        return self._batcher.build(examples, negatives, one_bucket=self.device.type == "cuda")

    def training_step(self, batch: Batch) -> Tensor:
        member = Member(self.global_rank, self.trainer.world_size)
        batch, weight = member.examples(batch)
        scores = score_batch(self.network, batch, member=member)
        loss = in_batch_loss(scores.final, batch)
        if self.network.config.reranks:
            loss = loss + _FIRST_STAGE_WEIGHT * in_batch_loss(scores.first, batch)
        return weight * (loss if scores.picks is None else loss + picking_loss(scores.picks, batch))

    def validation_step(self, batch: Batch) -> None:
        scores = score_batch(self.network, batch)
        hits = expected_hits(scores.final, batch.gold, batch.same_dialogue | batch.not_negative)
        self.log(METRIC, hits.mean(), batch_size=len(hits), sync_dist=True)

    def _is_slow(self, name: str) -> bool:
        """A pre-trained encoder is changed gently. From scratch, it is the matrices that all texts share."""
        if self.network.config.from_scratch:
            return name != "base.words.weight" and self.network.get_parameter(name).ndim > 1
        return name.startswith("base.")

    def configure_optimizers(self) -> Any:
        rate = self._settings.learning_rate
        groups: dict[bool, list[Tensor]] = {True: [], False: []}
        for name, parameter in self.network.named_parameters():
            if parameter.requires_grad:
                groups[self._is_slow(name)].append(parameter)
        optimizer = torch.optim.AdamW(
            [{"params": groups[True], "lr": rate}, {"params": groups[False], "lr": rate * _HEAD_SPEED}],
            betas=(0.9, 0.98),
            fused=True,
        )
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, self._rate_share)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_before_optimizer_step(self, optimizer: Any) -> None:
        # Lightning's own clipping refuses fused optimisers under mixed precision.
        torch.nn.utils.clip_grad_norm_(self.parameters(), 1.0, foreach=True)

    def _rate_share(self, step: int) -> float:
        return min(
            1, (step + 1) / (self.steps * _WARM_UP), (self.steps - step) / (self.steps * (1 - _WARM_UP))
        )


class _Batches:
    def __init__(self, start: Callable[[], Iterator[Batch]], count: int) -> None:
        self._start, self._count = start, count

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Batch]:
        return self._start()

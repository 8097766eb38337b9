"""The Lightning module. Each of its "epochs" is a short round, after which a killed run resumes exactly."""

import math
import random
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import torch
from lightning.pytorch import LightningModule
from torch import Tensor, nn

from corpora.example import Example
from retriever.training.feed import Feed
from retriever.training.settings import Settings

METRIC = "hits@1"
_WARM_UP = 0.06
_HEAD_SPEED = 10


class Learner(LightningModule):
    """Rounds, the optimiser and its schedule. A subclass turns examples into batches and a loss."""

    def __init__(self, network: nn.Module, feed: Feed, settings: Settings) -> None:
        super().__init__()
        self.network, self._feed, self.settings = network, feed, settings
        self.steps = feed.steps
        self.rounds = math.ceil(self.steps / min(settings.round_steps, feed.steps_in_pass))

    @abstractmethod
    def round_batches(self, plan: Iterable[list[Example]], rng: random.Random) -> Iterator[Any]:
        """One batch for each list of examples."""

    def is_slow(self, name: str) -> bool:
        """A pre-trained encoder is changed gently."""
        return name.startswith("base.")

    def train_dataloader(self) -> "Batches":
        seed = self.settings.seed * self.rounds + self.current_epoch
        torch.manual_seed(seed)
        start, end = ((self.current_epoch + offset) * self.steps // self.rounds for offset in (0, 1))
        return Batches(
            lambda: self.round_batches(self._feed.batches(start, end), random.Random(seed)), end - start
        )

    def configure_optimizers(self) -> Any:
        rate = self.settings.learning_rate
        groups: dict[bool, list[Tensor]] = {True: [], False: []}
        for name, parameter in self.network.named_parameters():
            if parameter.requires_grad:
                groups[self.is_slow(name)].append(parameter)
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


class Batches:
    def __init__(self, start: Callable[[], Iterator[Any]], count: int) -> None:
        self._start, self._count = start, count

    @classmethod
    def of(cls, build: Callable[[Any], Any], plan: Sequence[Any]) -> "Batches":
        return cls(lambda: map(build, plan), len(plan))

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Any]:
        return self._start()

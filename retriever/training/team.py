"""Several processes on one batch. Each encodes some of its texts and scores some of its examples.

Lightning starts the others by running the same command again, so all of them plan the same batches.
"""

import os
from collections.abc import Callable, Sequence
from math import ceil
from typing import NamedTuple

import torch
from torch import Tensor
from torch.distributed.nn.functional import all_gather

from retriever.models.encoder import Bucket
from retriever.training.batches import Batch

_BY_EXAMPLE = ("cues", "is_picked", "slots", "roles", "gold", "not_negative", "same_dialogue")


class Member(NamedTuple):
    rank: int = 0
    size: int = 1

    def examples(self, batch: Batch) -> tuple[Batch, float]:
        """Its own, against all the candidates, and the weight of their mean loss."""
        count = len(batch.gold)
        if self.size == 1 or count < self.size:
            return batch, 1.0
        own = {
            name: rows[self.rank :: self.size]
            for name in _BY_EXAMPLE
            if (rows := getattr(batch, name)) is not None
        }
        return batch._replace(**own), self.size * len(own["gold"]) / count

    def read(self, read: Callable[..., list[Tensor]], *groups: Sequence[Bucket]) -> list[Tensor]:
        """What `read` gives for the whole buckets. Gradients flow back to the process that read a text."""
        if self.size == 1:
            return read(*groups)
        states = read(*(list(map(self._rows, buckets)) for buckets in groups))
        sizes = [len(token_ids) for buckets in groups for token_ids, _ in buckets]
        gathered = torch.stack(all_gather(torch.cat([own.float().flatten() for own in states])))  # type: ignore[no-untyped-call]
        parts = torch.split(gathered, [own.numel() for own in states], 1)
        return [
            part.reshape(-1, *own.shape[1:])[:size]
            for part, own, size in zip(parts, states, sizes, strict=True)
        ]

    def _rows(self, bucket: Bucket) -> Bucket:
        """As many for each process: the last text fills the gap."""
        token_ids, mask = bucket
        count = ceil(len(mask) / self.size)
        rows = (self.rank * count + torch.arange(count, device=mask.device)).clamp(max=len(mask) - 1)
        return token_ids[rows], mask[rows]


ALONE = Member()


def is_follower(processes: int) -> bool:
    """Only the first process writes and reports."""
    return processes > 1 and os.environ.get("LOCAL_RANK", "0") != "0"

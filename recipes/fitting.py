"""The training loop of the small networks, which take minutes."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from corpora.progress import progress


def fit(network: nn.Module, batches: Sequence[Any], loss: Callable[[Any], Tensor], rate: float) -> None:
    optimizer = torch.optim.AdamW([p for p in network.parameters() if p.requires_grad], rate, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, len(batches), pct_start=0.05)
    network.train()
    for batch in progress("Training", batches, unit="steps"):
        optimizer.zero_grad()
        loss(batch).backward()
        optimizer.step()
        schedule.step()
    network.eval()

"""Hard negatives: for an example, the responses of a whole round that the network now likes best."""

import random
from collections.abc import Callable, Sequence

import torch
from lightning.pytorch.utilities import move_data_to_device
from torch import Tensor

from corpora.example import Example
from retriever.models.network import Network
from retriever.training.batches import Batch
from retriever.training.losses import score_batch
from retriever.training.machine import quick_inference

_KEPT = 8
_SAME_MEANING = 0.75  # a response this like the true one is no negative
_AT_ONCE = 1024


@torch.no_grad()
def mine_negatives(
    network: Network,
    build: Callable[[Sequence[Example]], Batch],
    plan: Sequence[Sequence[Example]],
    share: float,
    rng: random.Random,
) -> dict[Example, list[str]]:
    """For a `share` of the examples. Each gets its own corpus's, or style would give them away."""
    examples = [example for batch in plan for example in batch]
    queries, replies = _vectors(network, build, plan)
    dialogues, is_forum = torch.tensor(
        [(example.dialogue, bool(example.forum)) for example in examples], device=queries.device
    ).T
    chosen = torch.tensor(rng.sample(range(len(examples)), round(share * len(examples))), dtype=torch.int64)
    mined = {}
    for rows in torch.split(chosen, _AT_ONCE):
        is_barred = replies[rows] @ replies.T > _SAME_MEANING
        is_barred |= (dialogues[rows, None] == dialogues) | (is_forum[rows, None] != is_forum)
        best = _best(queries[rows] @ replies.T, is_barred, _KEPT)
        for row, columns in zip(rows.tolist(), best, strict=True):
            if columns:
                mined[examples[row]] = [examples[column].response for column in columns]
    return mined


def _vectors(
    network: Network, build: Callable[[Sequence[Example]], Batch], plan: Sequence[Sequence[Example]]
) -> tuple[Tensor, Tensor]:
    """Each example's query, and its response's vector."""
    device, queries, replies = network.log_scale.device, [], []
    with quick_inference(device):
        for examples in plan:
            batch = move_data_to_device(build(examples), device)
            scores = score_batch(network, batch, rerank=False)
            queries.append(scores.queries)
            replies.append(scores.candidates[batch.gold])
    return torch.cat(queries), torch.cat(replies)


def _best(scores: Tensor, is_barred: Tensor, count: int) -> list[list[int]]:
    best = scores.masked_fill_(is_barred, -torch.inf).topk(min(count, scores.shape[1]))
    counts = best.values.isfinite().sum(1).tolist()
    return [columns[:count] for columns, count in zip(best.indices.tolist(), counts, strict=True)]

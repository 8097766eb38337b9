"""The head's objectives: two kinds of pre-training, then items and replies."""

from itertools import combinations

import torch
from torch import Tensor
from torch.nn.functional import (
    binary_cross_entropy_with_logits,
    cross_entropy,
    embedding,
    logsigmoid,
    normalize,
)

from retriever.models.attention import MASKED
from retriever.rec_training.batches import Batch
from retriever.recommendation.config import HeadConfig
from retriever.recommendation.inputs import FIRST_ITEM
from retriever.recommendation.network import Prediction, Read
from retriever.recommendation.tower import Nodes

_SHARPNESS = 1 / 0.07


def aligned(first: Tensor, second: Tensor, groups: Tensor) -> Tensor:
    """InfoNCE in both directions, over the rows that have both views. A group's rows are not negatives."""
    has_both = first.any(-1) & second.any(-1)
    first, second, groups = first[has_both], second[has_both], groups[has_both]
    logits = normalize(first, dim=-1) @ normalize(second, dim=-1).T * _SHARPNESS
    return (_in_batch(logits, groups) + _in_batch(logits.T, groups)) / 2


def _in_batch(logits: Tensor, groups: Tensor) -> Tensor:
    own = torch.arange(len(logits), device=logits.device)
    logits = logits.masked_fill((groups[:, None] == groups) & (own[:, None] != own), MASKED)
    return cross_entropy(logits, own, reduction="sum") / max(1, len(own))


def coarse_loss(prediction: Prediction, batch: Batch) -> Tensor:
    """Between the three pooled views of the same user."""
    views = prediction.views[: batch.naming].unbind(1)
    return torch.stack([aligned(*pair, batch.rows[: batch.naming]) for pair in combinations(views, 2)]).mean()


def fine_loss(read: Read, table: Nodes) -> Tensor:
    """Between an entity, the words said with it, and its review sentences."""
    rows, places = (read.nodes >= FIRST_ITEM).nonzero().T
    nodes = read.nodes[rows, places]
    views = (
        read.words[rows, read.said_in[rows, places]],
        embedding(nodes, table.vectors),
        read.reviews[rows, places],
    )
    return torch.stack([aligned(*pair, nodes) for pair in combinations(views, 2)]).mean()


def entity_loss(prediction: Prediction, read: Read, table: Nodes, batch: Batch) -> Tensor:
    """From the fused views, every entity of the dialogue, among those of the batch."""
    entities, places = torch.unique(read.nodes, return_inverse=True)
    chances = (prediction.views.sum(1) @ embedding(entities, table.vectors).T).log_softmax(-1)
    is_named = read.nodes[batch.rows] >= FIRST_ITEM
    return -(chances.gather(1, places[batch.rows]) * is_named).sum() / is_named.sum().clamp(min=1)


def item_loss(
    prediction: Prediction, logits: Tensor, nodes: Tensor, batch: Batch, config: HeadConfig
) -> Tensor:
    """Cross-entropy over items, for the turns that name some. `nodes` are their dialogues' mentions."""
    is_target, is_new, is_later, weights, is_own = (
        part[: batch.naming]
        for part in (batch.is_target, batch.is_new, batch.is_later, batch.weights, batch.is_own)
    )
    as_new = logits.log_softmax(-1).gather(1, nodes * (is_target | is_later))
    chances = as_new
    if "repeats" in config.parts:
        is_same = nodes[:, :, None] == prediction.mentioned[:, None]
        as_repeat = (
            prediction.repeat_logits.log_softmax(-1)[:, None].masked_fill(~is_same, MASKED).logsumexp(-1)
        )
        repeats = prediction.repeats[:, None]
        chances = torch.where(is_new, as_new + logsigmoid(-repeats), as_repeat + logsigmoid(repeats))
    later = (as_new * is_later).sum(-1) / is_later.sum(-1).clamp(min=1).sqrt()
    weights = weights * torch.where(is_own, 1, config.partner_weight)
    return -(
        weights * ((chances * is_target).sum(-1) + config.later_weight * later)
    ).sum() / weights.sum().clamp(min=1e-9)


def offer_loss(prediction: Prediction, batch: Batch) -> Tensor:
    offers = (batch.is_target & batch.is_new).any(-1).float()
    losses = binary_cross_entropy_with_logits(prediction.offers, offers, reduction="none")
    return (losses * batch.is_own).sum() / batch.is_own.sum().clamp(min=1)


def reply_loss(prediction: Prediction, batch: Batch) -> Tensor:
    queries = prediction.reply_query[batch.is_own]
    replies = batch.replies[batch.is_own, : queries.shape[1]]
    return _in_batch(queries @ replies.T, torch.arange(len(queries), device=queries.device))

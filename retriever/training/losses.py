"""Scores of every example against every response in its batch, and what is computed from them."""

from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from retriever.grounding.cues import GOAL
from retriever.models.attention import MASKED
from retriever.models.matcher import match_words
from retriever.models.network import Network
from retriever.models.scratch import Scratch
from retriever.training.batches import Batch
from retriever.training.team import ALONE, Member

_SAME_DIALOGUE_MARGIN = 3.0


class Scores(NamedTuple):
    queries: Tensor
    candidates: Tensor
    first: Tensor  # what the index searches by
    final: Tensor
    picks: Tensor | None = None


def score_batch(network: Network, batch: Batch, *, rerank: bool = True, member: Member = ALONE) -> Scores:
    if isinstance(network.base, Scratch):
        token_states = member.read(network.base.read_buckets, batch.buckets, batch.personas)
    else:
        token_states = member.read(network.base.read_buckets, batch.buckets)
    # The thin layers gain nothing from half precision, and close scores need full precision.
    full_precision = partial(torch.autocast, batch.gold.device.type, enabled=False)
    with full_precision():
        encoded = [
            network.encode(token_ids, tokens.float(), mask)
            for (token_ids, mask), tokens in zip([*batch.buckets, *batch.personas], token_states, strict=True)
        ]
        encoded += [network.skim(*bucket) for bucket in batch.grounds]
    texts = torch.cat([part.vectors for part in encoded])
    vectors, candidates = _take(texts, batch.slots), _take(texts, batch.candidates)
    states = _take(torch.cat([part.states for part in encoded]), batch.slots)
    queries, states, *picks = network.query(vectors, states, batch.roles, batch.cues)
    with full_precision():
        first = queries @ candidates.T
        if network.matcher is None or not rerank:
            return Scores(queries, candidates, first, first)
        words, traits = network.lexicon.words(batch.vocabulary), network.lexicon.traits(batch.vocabulary)
        matches = _take(torch.cat([match_words(part.words, words) for part in encoded]), batch.slots)
        final = network.matcher(
            first, vectors, states.float(), batch.roles, matches, traits, batch.counts, candidates
        )
    return Scores(queries, candidates, first, final, *picks)


def in_batch_loss(scores: Tensor, batch: Batch) -> Tensor:
    """Cross-entropy with the batch's other responses as negatives."""
    # A later turn of the same dialogue would often do as a reply, so it counts for less.
    scores = scores - _SAME_DIALOGUE_MARGIN * batch.same_dialogue
    # A stock line is a negative in most batches, which would teach that it is seldom right (Yi et al. 2019).
    scores = scores - batch.commonness
    return cross_entropy(scores.masked_fill(batch.not_negative, -torch.inf), batch.gold)


def picking_loss(picks: Tensor, batch: Batch) -> Tensor:
    """For the goal and for the fact: minus the log of the chance to pick a right one, where that is known."""
    assert batch.cues is not None and batch.is_picked is not None
    is_goal = batch.cues[..., GOAL] > 0
    rights = torch.stack([batch.is_picked & is_goal, batch.is_picked & ~is_goal])
    chances = picks.masked_fill(~rights, MASKED).logsumexp(-1)
    return -(chances * rights.any(-1)).sum(0).mean()


def expected_hits(scores: Tensor, gold: Tensor, not_negative: Tensor, distractors: int = 19) -> Tensor:
    """Each example's chance to beat `distractors` negatives drawn from its batch: hits@1 without noise."""
    beaten = ((scores < scores.gather(1, gold[:, None])) & ~not_negative).sum(1, keepdim=True)
    negatives = (~not_negative).sum(1, keepdim=True) - 1
    draws = torch.arange(distractors, device=scores.device)
    return torch.where(draws < negatives, (beaten - draws).clamp(min=0) / (negatives - draws), 1.0).prod(1)


def _take(table: Tensor, rows: Tensor) -> Tensor:
    # The gradient of `table[rows]` is slow on a CPU, and varies with thread timing.
    return table.index_select(0, rows.flatten()).view(*rows.shape, -1)

"""Reads a conversation over the frozen encoder's vectors, and scores items and replies for its next turn.

A dialogue is read once, causally, and any number of its turns are then predicted.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, gelu, layer_norm, normalize

from retriever.items.stance import NEUTRAL
from retriever.models.attention import MASKED
from retriever.recommendation.config import HeadConfig
from retriever.recommendation.inputs import FIRST_ITEM, PADDING
from retriever.recommendation.tower import Nodes

NEIGHBOUR_KINDS = 4
_AGES, _HEADS, _PAIR_WIDTH = 12, 4, 48
_REPLY, _ITEM = range(2)


class Read(NamedTuple):
    turns: Tensor  # (dialogue, turn, width), each with all that came before
    words: Tensor  # (dialogue, turn, width): a turn's own words, fused with its entities
    nodes: Tensor  # (dialogue, mention)
    said_in: Tensor
    mentions: Tensor  # (dialogue, mention, width), fused with their turn's words
    reviews: Tensor
    traits: Tensor  # (dialogue, mention, pair width)
    reactions: Tensor  # the same, from the turn after
    is_own: Tensor  # (dialogue, mention)


class Prediction(NamedTuple):
    """A row for each turn that is predicted."""

    views: Tensor  # (row, view, width): the user by the text, the graph and the reviews
    item_query: Tensor
    reply_query: Tensor  # in the space of the encoder's reply vectors
    offers: Tensor  # the logit that the turn brings a new item
    repeats: Tensor  # the logit that an item in it is a repeat
    mentioned: Tensor  # (row, mention): the items so far, else padding
    repeat_logits: Tensor  # (row, mention)
    neighbour_weights: Tensor  # (row, mention, kind)


class Reader(nn.Module):
    def __init__(self, config: HeadConfig, turn_width: int, reply_width: int, words: int) -> None:
        super().__init__()
        width, self.parts, self.reply_width = config.width, config.parts, reply_width
        self.drop = nn.Dropout(config.dropout)
        self.from_turn = nn.Linear(turn_width, width)
        self.roles = nn.Parameter(torch.zeros(2, width))
        self.words = nn.Parameter(0.1 * torch.randn(words + 1, width))
        self.word_weights = nn.Parameter(torch.zeros(words + 1))
        self.affinity = nn.Linear(width, width, bias=False)
        self.fused = nn.Parameter(torch.full((3, width), 0.3))
        self.from_mentions = nn.Linear(width, width)
        self.heads, self.from_heads = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.head_ages = nn.Parameter(-torch.arange(_AGES)[:, None] * torch.linspace(0, 1, _HEADS))
        self.prompts = nn.Parameter(0.1 * torch.randn(2, width))
        self.to_keys, self.to_search = nn.Linear(width, width), nn.Linear(width, width)
        self.task_ages = nn.Parameter(torch.zeros(_AGES, 2))
        self.to_traits = nn.Linear(3 * width + 1, _PAIR_WIDTH)
        self.kinds = nn.Parameter(torch.zeros(12, _PAIR_WIDTH))
        self.to_reactions, self.to_now = nn.Linear(width, _PAIR_WIDTH), nn.Linear(width, _PAIR_WIDTH)
        self.pair_ages = nn.Parameter(0.1 * torch.randn(_AGES, _PAIR_WIDTH))
        self.from_counts = nn.Linear(3, _PAIR_WIDTH)
        self.from_pairs = nn.Linear(_PAIR_WIDTH, 3 + NEIGHBOUR_KINDS)
        self.to_reply = nn.Sequential(nn.Linear(2 * width, width), nn.GELU(), nn.Linear(width, reply_width))
        self.from_template = nn.Linear(reply_width, width, bias=False)
        self.mix = nn.Linear(4 * width, 2 * width)
        self.to_query = nn.Linear(2 * width, width)
        self.direct = nn.Parameter(torch.ones(2, width))
        self.decide = nn.Sequential(
            nn.Linear(2 * width + _PAIR_WIDTH, _PAIR_WIDTH), nn.GELU(), nn.Linear(_PAIR_WIDTH, 2)
        )

    def read(
        self,
        table: Nodes,
        turns: Tensor,
        is_own: Tensor,
        words: Tensor,
        nodes: Tensor,
        said_in: Tensor,
        polarities: Tensor,
    ) -> Read:
        is_item = nodes < len(table.biases)
        items, mentions = nodes * is_item, embedding(nodes, table.vectors)
        if "sentiment" in self.parts:
            praised = embedding(table.review_entities[items, polarities], table.vectors)
            mentions = mentions + self.fused[2] * praised.mean(-2)
        else:
            polarities = torch.full_like(polarities, NEUTRAL)
        places = torch.arange(turns.shape[1], device=turns.device)
        in_turn = ((said_in[:, None] == places[:, None]) & (nodes != PADDING)[:, None]).to(turns.dtype)
        own_words, mentions = self._fuse(words, said_in, mentions, in_turn)
        vector, state = turns[..., : self.reply_width], turns[..., self.reply_width :]
        states = self.from_turn(self.drop(torch.cat([_normed(vector), _normed(state)], -1)))
        named = in_turn @ mentions / in_turn.sum(-1, keepdim=True).clamp(min=1).sqrt()
        states = states + embedding(is_own, self.roles) + own_words + self.from_mentions(self.drop(named))
        states = _normed(states + self.drop(self._attend(_normed(states), places)))

        biases = embedding(items, table.biases[:, None])
        mention_is_own = is_own.gather(1, said_in)
        traits = self.to_traits(
            self.drop(torch.cat([_at(states, said_in), _at(own_words, said_in), mentions, 0.2 * biases], -1))
        )
        traits = traits + embedding(4 * polarities + 2 * mention_is_own + is_item, self.kinds)
        reactions = _at(self.to_reactions(self.drop(states)), (said_in + 1).clamp(max=turns.shape[1] - 1))
        reviews = embedding(items, table.reviews)
        return Read(states, own_words, nodes, said_in, mentions, reviews, traits, reactions, mention_is_own)

    def predict(
        self,
        read: Read,
        item_count: int,
        rows: Tensor,
        ends: Tensor,
        templates: Tensor,
        barred: Tensor | None = None,
    ) -> Prediction:
        """What follows turn `ends` of dialogue `rows`. `barred` is the gold template of each, if any."""
        now = embedding(rows * read.turns.shape[1] + ends, read.turns.flatten(0, 1))
        read = Read(*(part.index_select(0, rows) for part in read))
        ages = ends[:, None] - read.said_in
        is_said = (ages >= 0) & (read.nodes != PADDING)
        is_item = is_said & (read.nodes >= FIRST_ITEM) & (read.nodes < item_count)
        pairs = self._pairs(read, now, ages, is_said)
        outputs = self.from_pairs(pairs)
        # The first mention is padding, which takes the weight when nothing tells.
        is_pooled = is_said | (torch.arange(ages.shape[1], device=ages.device) == 0)
        logits = (outputs[..., :2] * is_said[..., None]).masked_fill(~is_pooled[..., None], MASKED)
        weights = logits.softmax(1).mT
        by_graph, by_reviews = (weights[:, :1] @ read.mentions)[:, 0], (weights[:, 1:] @ read.reviews)[:, 0]
        by_text = self._prompted(read, now, ends)

        reply_query = self.to_reply(self.drop(torch.cat([now, by_text[:, _REPLY]], -1)))
        if "prompts" in self.parts:
            likeness = reply_query.detach() @ templates.T
            if barred is not None:
                likeness = likeness.masked_fill(
                    barred[:, None] == torch.arange(len(templates), device=ends.device), MASKED
                )
            now = now + self.from_template(embedding(likeness.argmax(-1), templates))
        views = torch.stack([by_text[:, _ITEM], by_graph, by_reviews], 1)
        hidden = gelu(self.mix(self.drop(torch.cat([now, views[:, 0], _normed(by_graph), by_reviews], -1))))
        query = self.to_query(self.drop(hidden)) + (self.direct * views[:, :2]).sum(1)
        repeat_logits = outputs[..., 2].masked_fill(~is_item, MASKED)
        likeliest = (repeat_logits.softmax(-1)[:, None] @ pairs)[:, 0] * is_item.any(-1, keepdim=True)
        decisions = self.decide(self.drop(torch.cat([now, by_text[:, _REPLY], likeliest], -1)))
        offers, repeats = decisions.unbind(-1)
        repeats = repeats + repeat_logits.logsumexp(-1)
        gates = outputs[..., 3:] * is_item[..., None]
        return Prediction(
            views, query, reply_query, offers, repeats, read.nodes * is_item, repeat_logits, gates
        )

    def item_logits(
        self, table: Nodes, prediction: Prediction, neighbours: Tensor, strengths: Tensor
    ) -> Tensor:
        """For a new item. `neighbours` and `strengths` are (row, mention, kind, neighbour)."""
        items = table.vectors[: len(table.biases)]
        logits = torch.addmm(table.biases, self.drop(prediction.item_query), items.T)
        if "neighbours" in self.parts:
            added = prediction.neighbour_weights[..., None] * strengths
            logits = logits.scatter_add(1, neighbours.flatten(1), added.flatten(1))
        if "repeats" in self.parts:
            logits = logits.scatter(1, prediction.mentioned, MASKED)
        return logits

    def _fuse(
        self, words: Tensor, said_in: Tensor, mentions: Tensor, in_turn: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each turn's words, pooled, and the mentions. Each side gains the other, by their affinity."""
        vectors, is_kept = embedding(words, self.words), self.drop((words != PADDING).to(mentions.dtype))
        weights = embedding(words, self.word_weights[:, None])[..., 0].sigmoid() * is_kept
        pooled = (weights[..., None, :] @ vectors)[..., 0, :]
        if "fusion" not in self.parts:
            return pooled, mentions
        beside = embedding(_at(words, said_in), self.words)
        affinity = (beside @ self.affinity(mentions)[..., None])[..., 0].tanh() * _at(weights, said_in)
        pooled = pooled + self.fused[0] * (in_turn @ (affinity.sum(-1, keepdim=True) * mentions))
        return pooled, mentions + self.fused[1] * (affinity[..., None, :] @ beside)[..., 0, :]

    def _attend(self, states: Tensor, places: Tensor) -> Tensor:
        heads = torch.unflatten(self.heads(states), -1, (3, _HEADS, -1))
        queries, keys, values = heads.permute(2, 0, 3, 1, 4)
        ages = places[:, None] - places
        logits = queries @ keys.mT * keys.shape[-1] ** -0.5 + _by_age(ages, self.head_ages).permute(2, 0, 1)
        by_head = logits.masked_fill(ages < 0, MASKED).softmax(-1) @ values
        attended: Tensor = self.from_heads(by_head.transpose(1, 2).flatten(2))
        return attended

    def _pairs(self, read: Read, now: Tensor, ages: Tensor, is_said: Tensor) -> Tensor:
        """How each mention bears on the turn to come."""
        is_same = ((read.nodes[:, :, None] == read.nodes[:, None]) & is_said[:, None]).to(now.dtype)
        counts = is_same @ torch.stack([read.is_own, 1 - read.is_own, (ages == 0).long()], -1).to(now.dtype)
        pairs = read.traits + self.to_now(self.drop(now))[:, None] + read.reactions * (ages > 0)[..., None]
        return gelu(pairs + _by_age(ages, self.pair_ages) + self.from_counts(counts.clamp(max=3)))

    def _prompted(self, read: Read, now: Tensor, ends: Tensor) -> Tensor:
        """The turns' fused words, pooled once for each task's soft prompt."""
        ages = ends[:, None] - torch.arange(read.turns.shape[1], device=ends.device)
        searches = self.to_keys(normalize(self.prompts, dim=-1) + 0.1 * self.to_search(now)[:, None])
        logits = read.turns @ searches.mT * 0.3 + _by_age(ages, self.task_ages)
        weights: Tensor = logits.masked_fill((ages < 0)[..., None], MASKED).softmax(1)
        return weights.mT @ (read.words + 0.3 * read.turns)


def _normed(values: Tensor) -> Tensor:
    return layer_norm(values, values.shape[-1:])


def _at(by_turn: Tensor, turns: Tensor) -> Tensor:
    """(dialogue, turn, ...) at (dialogue, n) turn numbers."""
    starts = torch.arange(by_turn.shape[0], device=turns.device)[:, None] * by_turn.shape[1]
    return embedding(starts + turns, by_turn.flatten(0, 1))


def _by_age(ages: Tensor, table: Tensor) -> Tensor:
    """Older turns share the last two rows, which keeps who spoke."""
    return embedding(torch.minimum(ages, _AGES - 2 + ages % 2).clamp(min=0), table)

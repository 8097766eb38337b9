"""A vector for every item and entity, from its id, its text, its edges and its reviews."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, embedding_bag, pad

from retriever.models.attention import MASKED
from retriever.recommendation.config import HeadConfig


class Knowledge(NamedTuple):
    """What the catalogue says of the items. A row is an item's node, those before the first item included."""

    texts: Tensor  # (item, text width)
    priors: Tensor  # (item,): the log of how often it comes up
    edge_relations: Tensor  # (edge kind,): a kind is a relation and the entity at its far end
    edge_entities: Tensor
    edges: Tensor  # (edge,): the kinds of each item's edges, end to end
    edge_weights: Tensor
    edge_starts: Tensor  # (item,)
    reviewed: Tensor  # (item with reviews,)
    sentences: Tensor  # (item with reviews, sentence, text width), zero where there are fewer
    review_entities: Tensor  # (item, polarity, entity)
    node_count: int

    def to(self, device: str) -> "Knowledge":
        parts: list[Any] = [part.to(device) if isinstance(part, Tensor) else part for part in self]
        return Knowledge(*parts)


class Nodes(NamedTuple):
    vectors: Tensor  # (node, width)
    biases: Tensor  # (item,)
    reviews: Tensor  # (item, width)
    review_entities: Tensor


class Tower(nn.Module):
    def __init__(self, config: HeadConfig, knowledge: Knowledge) -> None:
        super().__init__()
        self.config, width, text_width = config, config.width, knowledge.texts.shape[1]
        self.ids = nn.Parameter(0.02 * torch.randn(knowledge.node_count, width))
        self.biases = nn.Parameter(torch.zeros_like(knowledge.priors))
        self.from_text = nn.Linear(text_width, width, bias=False)
        # R-GCN's block-diagonal form, with blocks of one value, so that a rare relation has few weights.
        self.relations = nn.Parameter(torch.ones(int(knowledge.edge_relations.max()) + 1, width))
        self.from_sentence = nn.Linear(text_width, width)
        self.sentence_weight = nn.Linear(text_width, 1)

    def forward(self, known: Knowledge) -> Nodes:
        parts, items = self.config.parts, len(known.texts)
        kept = dropout(self.ids.new_ones(items, 1), self.config.id_dropout, self.training)
        vectors = self.ids[:items] * kept
        if "text" in parts:
            vectors = vectors + self.from_text(known.texts)
        if "graph" in parts:
            messages = self.relations.index_select(0, known.edge_relations) * self.ids.index_select(
                0, known.edge_entities
            )
            weights = dropout(known.edge_weights, self.config.dropout, self.training)
            vectors = vectors + embedding_bag(
                known.edges, messages, known.edge_starts, mode="sum", per_sample_weights=weights
            )
        reviews = torch.zeros_like(vectors)
        if "reviews" in parts:
            logits = self.sentence_weight(known.sentences).masked_fill(known.sentences[..., :1] == 0, MASKED)
            pooled = (logits.softmax(1).mT @ known.sentences)[:, 0]
            reviews = reviews.index_copy(0, known.reviewed, self.from_sentence(pooled))
        vectors = pad(torch.cat([vectors, self.ids[items:]])[1:], (0, 0, 1, 0))
        return Nodes(vectors, known.priors + self.biases, reviews, known.review_entities)

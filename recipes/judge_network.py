"""The judge's network: it matches a text with a fact by their vectors and word by word."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from recipes.words import WIDTH, Neighbourhood
from retriever.models.config import NetworkConfig

_GIST, _WORD, _HIDDEN = 128, 48, 128


class Read(NamedTuple):
    words: Tensor  # without their neighbours, of unit length
    features: Tensor  # with them
    vector: Tensor
    expects: Tensor
    gist: Tensor
    own: Tensor  # what it adds to a pair's hidden layer, whatever the other text is


class Side(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.drop = nn.Dropout(0.15)
        self.to_gist = nn.Linear(2 * config.width + config.state_width + _WORD, _GIST)
        self.to_own = nn.Linear(_GIST, _HIDDEN)


class JudgeNetwork(nn.Module):
    def __init__(self, table: Tensor, config: NetworkConfig, state_scale: float) -> None:
        super().__init__()
        self._config, self._state_scale = config, state_scale
        self.words = nn.Embedding.from_pretrained(table)  # fixed, so that unseen names match as well
        self.neighbourhood = Neighbourhood(WIDTH, _WORD)
        self.texts, self.facts = Side(config), Side(config)
        self.mix = nn.Linear(_GIST + 6 * _WORD + 4, _HIDDEN)
        self.out = nn.Sequential(nn.ReLU(), nn.Linear(_HIDDEN, 64), nn.ReLU(), nn.Linear(64, 3))

    def read(self, side: Side, token_ids: Tensor, vectors: Tensor, details: Tensor) -> Read:
        is_real = (token_ids != 0)[..., None]
        words = self.words(token_ids) * is_real
        features = self.neighbourhood(words) * is_real
        state, expects = details.split([self._config.state_width, self._config.width], -1)
        inputs = torch.cat([10 * vectors, self._state_scale * state, 10 * expects], -1)
        gist = side.to_gist(torch.cat([side.drop(inputs), features.max(1).values], -1)).tanh()
        return Read(normalize(words, dim=-1), features, vectors, expects, gist, side.to_own(gist))

    def logits(self, texts: tuple[Tensor, ...], facts: tuple[Tensor, ...], pairs: Tensor) -> Tensor:
        """From two `Texts` and, for each text, the rows of its facts. (verdict, text, fact)."""
        text = Read(*(part[:, None] for part in self.read(self.texts, *texts)))
        fact = Read(*(part[pairs] for part in self.read(self.facts, *facts)))
        likeness = text.words @ fact.words.mT
        matches = [
            _pooled(text.features, likeness.amax(-1)),
            _pooled(fact.features, likeness.amax(-2)),
            text.gist * fact.gist,
        ]
        cosines = torch.stack([(own * fact.vector).sum(-1) for own in (text.vector, text.expects)], -1)
        hidden = self.mix(torch.cat([*matches, 5 * cosines, 10 * cosines.square()], -1))
        return self.out(hidden + text.own + fact.own).permute(2, 0, 1)

    def forward(
        self,
        text_ids: Tensor,
        text_vectors: Tensor,
        text_details: Tensor,
        fact_ids: Tensor,
        fact_vectors: Tensor,
        fact_details: Tensor,
        pairs: Tensor,
    ) -> Tensor:
        texts, facts = (text_ids, text_vectors, text_details), (fact_ids, fact_vectors, fact_details)
        return self.logits(texts, facts, pairs).sigmoid()


def _pooled(features: Tensor, likeness: Tensor) -> Tensor:
    """The features of the words that the other text has, of those that it nearly has, and of the rest."""
    same = (likeness > 0.99).float()
    near = likeness.relu().square() * (1 - same)
    return 0.25 * (torch.stack([same, near, 1 - same - near], -2) @ features).flatten(-2)

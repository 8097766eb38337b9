"""The re-ranker: matches each persona sentence and turn with each candidate, as a whole and word by word.

It reads only what an index stores of a candidate: its vector and its token ids.
"""

import torch
from torch import Tensor, nn

from retriever.models.config import NetworkConfig
from retriever.models.inputs import PADDING
from retriever.models.lexicon import TRAITS
from retriever.models.memory import last_turn

_SLOT_FEATURES = 4
_WORD_VIEWS = 8
_WORD_FEATURES = 4
_HIDDEN = 16


def match_words(slot_words: Tensor, vocabulary_words: Tensor) -> Tensor:
    """(slot, vocabulary): how nearly each slot holds each word. Squaring quietens chance likeness."""
    return (slot_words @ vocabulary_words.T).max(1).values.relu().square()


class Matcher(nn.Module):
    """Tensors are laid out (turn, feature, candidate), which keeps the long axis contiguous."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.to_key = nn.Linear(config.state_width, config.width)
        self.to_gates = nn.Linear(config.state_width, 2 * _SLOT_FEATURES + _WORD_VIEWS)
        self.slot_mix = _mixer(_SLOT_FEATURES, 3)
        self.word_mix, self.word_out = _mixer(_HIDDEN, _WORD_VIEWS), _mixer(_WORD_FEATURES, _HIDDEN)
        self.from_traits = nn.Linear(TRAITS, _HIDDEN)
        self.from_candidate = nn.Linear(config.width, _HIDDEN)
        self.from_turn = nn.Linear(config.state_width, _HIDDEN)
        self.feature_mix = _mixer(_HIDDEN + 1, _SLOT_FEATURES + _WORD_FEATURES + 1)
        self.out = nn.Parameter(torch.zeros(1, _HIDDEN))

    def forward(
        self,
        first_scores: Tensor,  # (turn, candidate)
        vectors: Tensor,  # (turn, slot, width)
        states: Tensor,  # (turn, slot, state_width)
        roles: Tensor,  # (turn, slot)
        matches: Tensor,  # (turn, slot, vocabulary)
        traits: Tensor,  # (vocabulary, trait)
        counts: Tensor,  # (candidate, vocabulary)
        candidates: Tensor,  # (candidate, width)
    ) -> Tensor:
        is_real = (roles != PADDING)[..., None]
        offsets, gates = self.to_gates(states).tensor_split([_SLOT_FEATURES], -1)
        slot_gates, word_gates = (gates.sigmoid() * is_real).tensor_split([_SLOT_FEATURES], -1)

        # For each candidate, its best slot: by meaning, by what the slot calls for, and by shared rare words.
        overlap = matches @ (counts * traits[:, 0].sigmoid()).T
        signals = torch.stack([vectors @ (5 * candidates.T), self.to_key(states) @ candidates.T, overlap], 2)
        by_slot = (_mix(self.slot_mix, signals) + offsets[..., None]).relu() * slot_gates[..., None]

        # For each word, where it has been said; summed over the candidate's words.
        said = _mix(self.word_mix, 2 * word_gates.mT @ matches) + self.from_traits(traits).T
        shares = 2 * counts * counts.sum(-1, keepdim=True).clamp(min=1).rsqrt()
        by_word = _mix(self.word_out, said.relu()) @ shares.T

        features = torch.cat([by_slot.max(1).values, by_word, 0.2 * first_scores[:, None]], 1)
        direct, hidden = _mix(self.feature_mix, features).tensor_split([1], 1)
        hidden = (
            hidden
            + self.from_candidate(4 * candidates).T
            + self.from_turn(last_turn(states, roles))[..., None]
        )
        return first_scores + (direct + _mix(self.out, hidden.relu()))[:, 0]


def _mixer(outputs: int, inputs: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(outputs, inputs).uniform_(-1, 1) * inputs**-0.5)


def _mix(weights: Tensor, features: Tensor) -> Tensor:
    # Expanded, because `@` would otherwise transpose the features into one tall, thin matrix.
    return weights.expand(*features.shape[:-2], -1, -1).contiguous() @ features

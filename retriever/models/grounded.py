"""The parts of a network that read profile, situation, goals and facts."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, normalize

from retriever.grounding.cues import CUES, FACT, GOAL, KINDS, SITUATION
from retriever.models.attention import MASKED
from retriever.models.config import NetworkConfig
from retriever.models.inputs import GROUND_TOKENS
from retriever.models.lexicon import Lexicon
from retriever.models.memory import FullMemory

_TRUST_IN_RULES = 3.0  # at first, and for good if the data does not say which goal a turn pursues


class Skimmer(nn.Module):
    """Reads a ground from its tokens alone. The encoder would take a tenth of a second over 50 new facts."""

    def __init__(self, config: NetworkConfig, features: int) -> None:
        super().__init__()
        width = config.state_width
        self.from_token = nn.Linear(features, width)
        self.places = nn.Parameter(torch.ones(GROUND_TOKENS, width))
        self.to_vector, self.to_state = nn.Linear(2 * width, config.width), nn.Linear(2 * width, width)

    def forward(self, lexicon: Lexicon, token_ids: Tensor, mask: Tensor | None) -> tuple[Tensor, ...]:
        kept = torch.ones_like(token_ids)[..., None] if mask is None else mask[..., None]
        tokens = gelu(self.from_token(lexicon.features(token_ids))) * kept
        places = torch.arange(token_ids.shape[1], device=token_ids.device)
        early = self.places.index_select(0, places) * (0.7**places)[:, None]
        pooled = torch.cat([2 * tokens.sum(1) / kept.sum(1), (tokens * early).sum(1)], -1)
        return (
            normalize(self.to_vector(pooled), dim=-1),
            self.to_state(pooled),
            lexicon.words(token_ids) * kept,
        )


class GroundedMemory(FullMemory):
    """Grounds are slots like persona sentences, told apart by their cues. It picks a goal and a fact."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(config)
        width = config.state_width
        self.first = FullMemory(config)  # a second layer, so that a fact can depend on the goal
        self.from_cues = nn.Sequential(nn.Linear(len(CUES), width), nn.GELU(), nn.Linear(width, width))
        self.pick = nn.Linear(width, 1)
        self.from_chances = nn.Parameter(torch.randn(width))
        self.trust = nn.Parameter(_TRUST_IN_RULES * torch.tensor([cue in ("now", "answers") for cue in CUES]))
        self.gains = nn.Parameter(torch.tensor([0.05, 0.1, 1.0, 1.0]))
        nn.init.zeros_(self.pick.weight)

    def ground(self, vectors: Tensor, states: Tensor, roles: Tensor, cues: Tensor) -> tuple[Tensor, ...]:
        """The query and the states, and the log of each slot's chance to be the goal, or the fact."""
        kinds = cues[..., : len(KINDS)]
        is_ground = kinds.sum(-1, keepdim=True)
        grounded = self.first.read(vectors, states + 3 * self.from_cues(cues) * is_ground, roles)
        states = self.read(vectors, grounded, roles)
        logits = self.pick(states)[..., 0].float() + (cues * self.trust).sum(-1)
        groups = (kinds[..., GOAL], kinds[..., FACT] + kinds[..., SITUATION])
        of_goals, of_facts = (logits.masked_fill(own == 0, MASKED).log_softmax(-1) * own for own in groups)
        picks = of_goals + of_facts
        chances = picks.exp()[..., None]
        states = states + chances * (groups[0] + groups[1])[..., None] * self.from_chances
        shares = chances * (kinds * self.gains).sum(-1, keepdim=True) + 1 - is_ground
        return self.weighed(vectors * shares, states, roles), states, picks

"""Three ways to turn memory slots (persona sentences and turns) into one query vector.

Each takes `vectors` (turn, slot, width), `states` (turn, slot, state_width) and `roles` (turn, slot),
and returns a query of any length with the slots' final states.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, gelu, normalize

from retriever.models.attention import MASKED, attend
from retriever.models.config import NetworkConfig
from retriever.models.inputs import LAST_TURN, PADDING, PERSONA, ROLES


def last_turn(states: Tensor, roles: Tensor) -> Tensor:
    return (states * (roles == LAST_TURN)[..., None]).sum(1)


class BiEncoder(nn.Module):
    """No attention: a slot's weight depends on its role alone. The last turn also predicts a shift."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        weights = torch.full((ROLES,), 0.05)
        weights[PADDING], weights[PERSONA], weights[LAST_TURN] = 0, 0.25, 0.6
        self.role_weights = nn.Parameter(weights)
        self.shift = nn.Linear(config.state_width, config.width)
        nn.init.zeros_(self.shift.weight)
        self.persona_sharing = nn.Buffer(torch.tensor(0.0))  # 0 sums the persona's sentences; 1 averages them

    def expect_mined_personas(self) -> None:
        """These vary in size, and say less about a reply than written ones do."""
        self.persona_sharing.fill_(1)

    def mix(self, vectors: Tensor, states: Tensor, roles: Tensor, extra: Tensor | float = 0.0) -> Tensor:
        # Not plain indexing, whose gradient varies with thread timing.
        weights = (embedding(roles, self.role_weights[:, None])[..., 0] + extra) * (roles != PADDING)
        is_persona = (roles == PERSONA).float()
        weights = (
            weights / (is_persona * is_persona.sum(1, keepdim=True)).clamp(min=1) ** self.persona_sharing
        )
        query: Tensor = (weights[..., None] * vectors).sum(1) + 0.1 * self.shift(last_turn(states, roles))
        return query

    def forward(self, vectors: Tensor, states: Tensor, roles: Tensor) -> tuple[Tensor, Tensor]:
        return self.mix(vectors, states, roles), states


class OneHopMemory(BiEncoder):
    """Mazaré et al. (2018): the context attends over the persona sentences once, with a residual."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(config)
        # The vectors have unit length, so the softmax and the sum each need a scale.
        self.log_sharpness = nn.Parameter(torch.tensor(1.0))
        self.gain = nn.Parameter(torch.tensor(1.0))

    def expect_mined_personas(self) -> None:
        nn.init.constant_(self.gain, 0.4)

    def forward(self, vectors: Tensor, states: Tensor, roles: Tensor) -> tuple[Tensor, Tensor]:
        is_persona = roles == PERSONA
        context = normalize(self.mix(vectors, states, roles * ~is_persona), dim=-1)
        logits = (vectors * context[:, None]).sum(-1) * self.log_sharpness.exp()
        attention = logits.masked_fill(~is_persona, MASKED).softmax(-1) * is_persona
        return context + self.gain * (attention[..., None] * vectors).sum(1), states


class FullMemory(BiEncoder):
    """Persona and history attend to each other in one transformer layer, which then weighs each slot."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(config)
        width = config.state_width
        self.roles = nn.Parameter(torch.randn(ROLES, width) * 0.5)
        self.from_echoes = nn.Linear(3, width)
        self.before_attention, self.before_feed, self.after = (nn.LayerNorm(width) for _ in range(3))
        self.to_heads = nn.Linear(width, 3 * width)
        self.from_heads = nn.Linear(width, width)
        self.widen, self.narrow = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)
        self.weigh = nn.Linear(width, 1, bias=False)
        nn.init.zeros_(self.weigh.weight)

    def forward(self, vectors: Tensor, states: Tensor, roles: Tensor) -> tuple[Tensor, Tensor]:
        states = self.read(vectors, states, roles)
        return self.weighed(vectors, states, roles), states

    def read(self, vectors: Tensor, states: Tensor, roles: Tensor) -> Tensor:
        states = states + embedding(roles, self.roles) + self.from_echoes(4 * _echoes(vectors, roles))
        states = states + self.from_heads(attend(self.to_heads(self.before_attention(states)), roles))
        final: Tensor = self.after(states + self.narrow(gelu(self.widen(self.before_feed(states)))))
        return final

    def weighed(self, vectors: Tensor, states: Tensor, roles: Tensor) -> Tensor:
        return self.mix(vectors, states, roles, 0.1 * self.weigh(states)[..., 0])


def _echoes(vectors: Tensor, roles: Tensor) -> Tensor:
    """How closely each slot was echoed by the last turn, our own turns and the partner's earlier ones."""
    is_earlier, is_ours = roles > LAST_TURN, (roles - LAST_TURN) % 2 == 1
    groups = torch.stack([roles == LAST_TURN, is_earlier & is_ours, is_earlier & ~is_ours], 1)
    similarity = (vectors @ vectors.mT) * (roles[:, :, None] != roles[:, None])
    return (similarity[:, :, None] * groups[:, None]).amax(-1)


MEMORIES = {"bi": BiEncoder, "memory": OneHopMemory, "full": FullMemory}

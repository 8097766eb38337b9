"""Self-attention, spelled out: on a CPU, torch's fused kind trains several times slower at these sizes."""

import torch
from torch import Tensor

MASKED = -1e4
_HEADS = 4


def attend(heads: Tensor, mask: Tensor | None = None) -> Tensor:
    """`heads` is (row, position, queries + keys + values); `mask` is 0 where a position is padding."""
    queries, keys, values = torch.unflatten(heads, -1, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
    logits = queries @ keys.mT * keys.shape[-1] ** -0.5
    if mask is not None:
        logits = logits.masked_fill((mask == 0)[:, None, None], MASKED)
    attended: Tensor = (logits.softmax(-1) @ values).transpose(1, 2).flatten(2)
    return attended

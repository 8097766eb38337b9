"""Runs a batch's texts through a BERT encoder in one pass, several to a row.

That wastes almost nothing on padding and, above all, keeps to a few shapes: on a CPU, each new
shape of a bfloat16 product compiles a new kernel, which costs about as much as the product.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from retriever.models.encoder import Bucket

_NARROWEST = 32
_WIDTH_STEP = 16
_ROWS_STEP = 4


def can_pack(transformer: Any) -> bool:
    """Other encoders number their positions in other ways."""
    return bool(transformer.config.model_type == "bert" and transformer.device.type == "cpu")


def packed_token_states(transformer: Any, buckets: Sequence[Bucket]) -> list[Tensor]:
    """For each bucket of (token ids, mask), what the transformer gives for it alone."""
    lengths = torch.cat([mask.sum(1) for _, mask in buckets])
    width = max(_NARROWEST, _round_up(int(lengths.max()), _WIDTH_STEP))
    starts, rows = _place(lengths.tolist(), width)
    places = [
        (first[:, None] + torch.arange(mask.shape[1])) * mask
        for first, (_, mask) in zip(
            torch.split(starts, [len(mask) for _, mask in buckets]), buckets, strict=True
        )
    ]
    filled = torch.cat([place[mask.bool()] for place, (_, mask) in zip(places, buckets, strict=True)])
    text_starts = starts.repeat_interleave(lengths)

    def grid(values: Tensor) -> Tensor:
        empty = torch.zeros(_round_up(rows, _ROWS_STEP) * width, dtype=torch.int64)
        return empty.index_put((filled,), values).view(-1, width)

    texts = grid(text_starts + 1)
    states = transformer(
        input_ids=grid(torch.cat([token_ids[mask.bool()] for token_ids, mask in buckets])),
        position_ids=grid(filled - text_starts),
        attention_mask=(texts[:, None, :, None] != texts[:, None, None, :]) * -1e4,
    ).last_hidden_state.flatten(0, 1)
    gathered = states.index_select(0, torch.cat([place.flatten() for place in places]))
    parts = gathered.split([place.numel() for place in places])
    return [part.unflatten(0, place.shape) for part, place in zip(parts, places, strict=True)]


def _place(lengths: list[int], width: int) -> tuple[Tensor, int]:
    """Where each text starts in the flattened grid, and the rows used. Longest first, tightest gap."""
    gaps: defaultdict[int, list[int]] = defaultdict(list)
    starts, rows = [0] * len(lengths), 0
    for text in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        size = next((size for size in range(lengths[text], width) if gaps[size]), width)
        if size == width:
            gaps[width].append(rows * width)
            rows += 1
        starts[text] = gaps[size].pop()
        gaps[size - lengths[text]].append(starts[text] + lengths[text])
    return torch.tensor(starts), rows


def _round_up(value: int, step: int) -> int:
    return -(-value // step) * step

"""The query vectors that a model carries, with which an index tunes its search."""

import random
from collections.abc import Sequence
from dataclasses import replace

import torch
from lightning.pytorch.utilities import move_data_to_device
from torch import Tensor

from corpora.example import Example
from retriever.models.network import Network
from retriever.training.batches import Batcher, plan_batches, roughen
from retriever.training.losses import score_batch
from retriever.training.machine import quick_inference

_QUERIES = 2000
_BATCH = 48  # small batches cut dialogues into short runs, which makes the sample more varied


@torch.no_grad()
def sample_queries(network: Network, batcher: Batcher, examples: Sequence[Example], seed: int) -> Tensor:
    rng = random.Random(seed)
    if len(examples) < _QUERIES:
        openings = [replace(example, history=example.history[-1:]) for example in examples]
        examples = list(dict.fromkeys([*examples, *openings, *(replace(e, persona=()) for e in examples)]))
    network.eval()
    queries = []
    for part in plan_batches(examples, _BATCH, rng)[: _QUERIES // _BATCH + 1]:
        batch = batcher.build([roughen(example, rng) for example in part])
        with quick_inference(device := network.log_scale.device):
            queries.append(score_batch(network, move_data_to_device(batch, device), rerank=False).queries)
    return torch.cat(queries).cpu()

"""The network that a training run starts from."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import torch

from corpora.artifacts import MANIFEST
from corpora.errors import InputError
from corpora.example import Example
from retriever.models import files
from retriever.models.base import load_base
from retriever.models.config import BASE_ENCODER, NetworkConfig
from retriever.models.encoder import Encoder
from retriever.models.network import Network
from retriever.models.scratch import SCRATCH_ENCODERS
from retriever.models.store import load_network
from retriever.models.tokenizer import prepare_tokenizer
from retriever.training.batches import padded
from retriever.training.tokens import TokenCache
from retriever.training.words import first_word_vectors, word_tokenizer

_INITIALISING_TEXTS = 1000

Item = TypeVar("Item")


def planned_config(init: str | None, shape: dict[str, Any]) -> NetworkConfig:
    """The fields in `shape`; the others are the defaults, or those of the model in `init`."""
    start = NetworkConfig(**files.open_model(init).info["network"]) if _is_model(init) else NetworkConfig()
    config = replace(start, **shape)
    if init and config.encoder != start.encoder:
        raise InputError(
            f"The encoder of {init} is {start.encoder}, not {config.encoder}. Leave out --init or --encoder."
        )
    if config.keep_case and not (start.keep_case if init else config.from_scratch):
        raise InputError("--keep-case is for a new encoder from scratch. Give --encoder, and no --init.")
    return config


def first_network(init: str | None, config: NetworkConfig, examples: Sequence[Example], seed: int) -> Network:
    """`examples` are the training data, or a fair part of it."""
    torch.manual_seed(seed)
    if _is_model(init):
        return load_network(files.open_model(init), config)
    base = _from_scratch(config, examples) if config.from_scratch else load_base(init or BASE_ENCODER)
    network = Network(base, config)
    if any(example.forum for example in examples):
        network.memory.expect_mined_personas()
    tokens = TokenCache(network.tokenizer)(example.response for example in examples)
    responses = [tokens[example.response] for example in examples]
    counts = torch.tensor(list(chain(*responses))).bincount(minlength=base.embeddings.num_embeddings)
    texts = sorted(sample(responses, _INITIALISING_TEXTS, seed), key=len)
    network.initialise([padded(texts[start : start + 100]) for start in range(0, len(texts), 100)], counts)
    return network


def sample(items: Sequence[Item], most: int, seed: int) -> list[Item]:
    return random.Random(seed).sample(items, min(len(items), most))


def _is_model(init: str | None) -> bool:
    return init is not None and (init == "default" or Path(init, MANIFEST).exists())


def _from_scratch(config: NetworkConfig, examples: Sequence[Example]) -> Encoder:
    exchanges = [(*example.history[-1:], example.response) for example in examples]
    turns = list(dict.fromkeys(chain(*exchanges)))
    encoder = SCRATCH_ENCODERS[config.encoder](word_tokenizer(turns, keep_case=config.keep_case))
    tokens = TokenCache(prepare_tokenizer(encoder.tokenizer, config.max_tokens, keep_case=config.keep_case))(
        turns
    )
    documents = [sum(map(tokens.__getitem__, exchange), ()) for exchange in exchanges]
    with torch.no_grad():
        encoder.words.weight.copy_(first_word_vectors(documents, *encoder.words.weight.shape))
    return encoder

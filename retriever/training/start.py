"""The network that a training run starts from."""

import json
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
from retriever.grounding.cues import Scene
from retriever.models import files
from retriever.models.base import Pretrained, load_base
from retriever.models.config import NetworkConfig, encoder_name
from retriever.models.encoder import Encoder
from retriever.models.network import Network
from retriever.models.scratch import SCRATCH_ENCODERS
from retriever.models.store import load_network
from retriever.models.tokenizer import prepare_tokenizer
from retriever.training.batches import padded
from retriever.training.tokens import TokenCache, Tokens
from retriever.training.words import first_word_vectors, word_tokenizer

_INITIALISING_TEXTS = 1000
_NOMINAL_TOKENS = 1e6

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
    base = _from_scratch(config, examples) if config.from_scratch else load_base(encoder_name(init))
    network = Network(base, config)
    if any(example.forum for example in examples):
        network.memory.expect_mined_personas()
    tokens = TokenCache(network.tokenizer)(example.response for example in examples)
    responses = [tokens[example.response] for example in examples]
    counts = _token_counts(network, responses)
    texts = sorted(sample(responses, _INITIALISING_TEXTS, seed), key=len)
    network.initialise([padded(texts[start : start + 100]) for start in range(0, len(texts), 100)], counts)
    return network


def freeze(network: Network, layers: int) -> None:
    if not isinstance(network.base, Pretrained):
        raise InputError("--freeze is for a pre-trained encoder. Leave out --freeze or --encoder.")
    network.base.freeze(layers)


def _token_counts(network: Network, responses: Sequence[Tokens]) -> torch.Tensor:
    """A unigram tokenizer knows them for all its languages, and not only for that of the training data."""
    size, model = network.base.embeddings.num_embeddings, json.loads(network.tokenizer.to_str())["model"]
    if model["type"] != "Unigram":
        return torch.tensor(list(chain(*responses))).bincount(minlength=size)
    chances = torch.tensor([score for _, score in model["vocab"]])
    chances = chances.clamp(max=chances[chances < 0].max()).exp()  # special tokens have a score of 0
    return torch.nn.functional.pad(_NOMINAL_TOKENS * chances, (0, size - len(chances)))


def sample(items: Sequence[Item], most: int, seed: int) -> list[Item]:
    return random.Random(seed).sample(items, min(len(items), most))


def _is_model(init: str | None) -> bool:
    return init is not None and (init == "default" or Path(init, MANIFEST).exists())


def _from_scratch(config: NetworkConfig, examples: Sequence[Example]) -> Encoder:
    exchanges = [(*example.history[-1:], example.response) for example in examples]
    for grounds in filter(None, dict.fromkeys(example.grounds for example in examples)):
        exchanges += [(text,) for text in Scene(grounds, ()).texts]
    turns = list(dict.fromkeys(chain(*exchanges)))
    encoder = SCRATCH_ENCODERS[config.encoder](word_tokenizer(turns, keep_case=config.keep_case))
    tokens = TokenCache(prepare_tokenizer(encoder.tokenizer, config.max_tokens, keep_case=config.keep_case))(
        turns
    )
    documents = [sum(map(tokens.__getitem__, exchange), ()) for exchange in exchanges]
    with torch.no_grad():
        encoder.words.weight.copy_(first_word_vectors(documents, *encoder.words.weight.shape))
    return encoder

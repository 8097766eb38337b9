"""A network to and from a model's files."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from safetensors.torch import load_file, save, save_file
from tokenizers import Tokenizer
from torch import Tensor

from corpora.artifacts import Artifact
from corpora.drafts import Draft
from corpora.progress import progress
from retriever.models import files
from retriever.models.base import Pretrained, load_base
from retriever.models.config import NetworkConfig
from retriever.models.encoder import Encoder
from retriever.models.export import export_stage
from retriever.models.int8 import to_float, to_int8
from retriever.models.network import Network
from retriever.models.scratch import SCRATCH_ENCODERS
from retriever.models.stages import stages
from retriever.models.tokenizer import tokenize

_TRANSFORMER = "transformer."


def save_network(network: Network, draft: Draft, texts: Sequence[str]) -> None:
    """`texts` are like those that the network will read. The int8 scales are fitted to them."""
    network = network.cpu().eval()
    draft.info["network"] = asdict(network.config)
    network.tokenizer.save(str(draft.path(files.TOKENIZER)), pretty=False)
    if isinstance(network.base, Pretrained):
        network.base.save_shape(draft.path(files.BASE))
    draft.path(files.FLOAT_WEIGHTS).write_bytes(save(_weights(network)))
    rounded = to_int8(network, partial(_read_sample, texts))
    draft.path(files.INT8_WEIGHTS).write_bytes(save(_weights(rounded)))
    for name, stage in progress("Exporting", stages(rounded).items(), unit="graphs"):
        export_stage(stage, draft.path(files.graph_file(name)), draft.path(files.INT8_WEIGHTS))


def load_network(model: Artifact, config: NetworkConfig | None = None) -> Network:
    """Under another `config`, the parts that the model lacks are left untrained."""
    if files.FLOAT_WEIGHTS in model.files:
        weights = load_file(model.path(files.FLOAT_WEIGHTS))
    else:
        weights = to_float(load_file(model.path(files.INT8_WEIGHTS)))
    inner = {
        name.removeprefix(_TRANSFORMER): weights.pop(name)
        for name in list(weights)
        if name.startswith(_TRANSFORMER)
    }
    config = config or NetworkConfig(**model.info["network"])
    network = Network(_load_encoder(model, config, inner), config)
    network.load_state_dict(weights, strict=False)
    return network.eval()


def _load_encoder(model: Artifact, config: NetworkConfig, weights: dict[str, Tensor]) -> Encoder:
    if config.from_scratch:
        encoder = SCRATCH_ENCODERS[config.encoder](Tokenizer.from_file(str(model.path(files.TOKENIZER))))
        encoder.load_state_dict(weights)
        return encoder
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for name in filter(lambda name: name.startswith(files.BASE), model.files):
            copy = Path(folder, name.removeprefix(files.BASE))
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(model.path(name), copy)
        save_file(weights, Path(folder, "model.safetensors"))
        return load_base(folder)


def _read_sample(texts: Sequence[str], network: Network) -> None:
    # Starter replies and long runs of them too, since a small training set shows few kinds of text.
    starter = files.STARTER_REPLIES.read_text(encoding="utf-8").splitlines()
    long = [" ".join(starter[start : start + 15]) for start in range(0, len(starter), 80)]
    token_ids = sorted(tokenize(network.tokenizer, [*texts, *starter[::6], *long]), key=len)
    for _, batch in groupby(token_ids, len):
        network.base.read(torch.tensor(list(batch)))


def _weights(network: Network) -> dict[str, Tensor]:
    """The encoder's go by its own names, which outlast those of its wrapper."""
    inner = network.base.core.state_dict(prefix=_TRANSFORMER)
    outer = {name: value for name, value in network.state_dict().items() if not name.startswith("base.")}
    return {name: value.contiguous().clone() for name, value in (inner | outer).items()}

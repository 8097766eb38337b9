"""A training run, from examples to a committed model folder."""

import logging
import random
import sys
import time
import warnings
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import torch
import xxhash
from lightning.pytorch import Trainer
from lightning.pytorch.utilities.exceptions import SIGTERMException
from safetensors.torch import save

from corpora.artifacts import MANIFEST, Draft, write_artifact
from corpora.example import Example
from retriever.models import files
from retriever.models.base import load_base
from retriever.models.config import BASE_ENCODER, NetworkConfig
from retriever.models.network import Network
from retriever.models.store import load_network, save_network
from retriever.training.batches import Batcher, padded
from retriever.training.callbacks import Bar, Keeper
from retriever.training.holdout import hold_out
from retriever.training.loop import METRIC, Learner
from retriever.training.machine import choose_device, choose_precision
from retriever.training.queries import sample_queries
from retriever.training.settings import Settings

_INITIALISING_TEXTS = 1000
_SCALING_TEXTS = 300
_TERMINATED = 143

Item = TypeVar("Item")


def train_model(
    examples: Sequence[Example],
    output: str | Path,
    *,
    valid: Sequence[Example] | None = None,
    init: str = BASE_ENCODER,
    shape: dict[str, Any] | None = None,
    settings: Settings | None = None,
    device: str = "auto",
) -> dict[str, Any]:
    """Train, write the model and return its record. The same call resumes a run that was killed.

    `init` is an encoder's hub name or folder, a model folder or "default". `shape` holds the
    `NetworkConfig` fields to set; the others are the defaults, or those of the model in `init`.
    """
    started = time.monotonic()
    settings, device = settings or Settings(), choose_device(device)
    with write_artifact(output, "model") as draft:
        train, held_out = (examples, valid) if valid else hold_out(examples, settings.seed)
        torch.manual_seed(settings.seed)
        is_trained = init == "default" or Path(init, MANIFEST).exists()
        network = (
            _trained_network(init, shape or {})
            if is_trained
            else Network(load_base(init), NetworkConfig(**shape or {}))
        )
        batcher = Batcher(network.tokenizer, network.config, [*train, *held_out])
        run = _fingerprint(network, train, held_out, settings)
        if not is_trained:
            _initialise(network, batcher, train, settings.seed)
        learner = Learner(network, batcher, train, held_out, settings)
        scores = _fit(learner, draft, run, device, settings)

        queries = sample_queries(network.to(device), batcher, [*train, *held_out], settings.seed)
        draft.path(files.QUERIES).write_bytes(save({"queries": queries.half()}))
        save_network(network, draft, _sample(list(batcher.tokens), _SCALING_TEXTS, settings.seed))
        draft.info["training"] = {
            "init": Path(init).resolve().name if Path(init).exists() else init,
            **asdict(settings),
            "examples": len(train),
            "steps": learner.steps,
            "device": torch.cuda.get_device_name() if device == "cuda" else device,
            "precision": choose_precision(device),
            "seconds": round(time.monotonic() - started),
            "validation": {
                "examples": len(held_out),
                METRIC: round(max(scores), 4),
                "by_round": [round(score, 4) for score in scores],
            },
        }
    return draft.info


def _trained_network(init: str, shape: dict[str, Any]) -> Network:
    model = files.open_model(init)
    return load_network(model, replace(NetworkConfig(**model.info["network"]), **shape))


def _initialise(network: Network, batcher: Batcher, train: Sequence[Example], seed: int) -> None:
    responses = [batcher.tokens[example.response] for example in train]
    counts = torch.tensor(list(chain(*responses))).bincount(minlength=network.lexicon.features.num_embeddings)
    sample = sorted(_sample(responses, _INITIALISING_TEXTS, seed), key=len)
    network.initialise([padded(sample[start : start + 100]) for start in range(0, len(sample), 100)], counts)


def _sample(items: list[Item], most: int, seed: int) -> list[Item]:
    return random.Random(seed).sample(items, min(len(items), most))


def _fingerprint(
    network: Network, train: Sequence[Example], valid: Sequence[Example], settings: Settings
) -> str:
    """Names a run, so that a checkpoint is never resumed with other data, settings or starting weights."""
    digest = xxhash.xxh3_64(repr((network.config, settings, len(train))).encode())
    for example in chain(train, valid):
        digest.update("\0".join((*example.persona, "", *example.history, example.response)).encode())
    for weights in network.parameters():
        digest.update(weights.detach().contiguous().numpy().tobytes())
    return digest.hexdigest()


def _fit(learner: Learner, draft: Draft, run: str, device: str, settings: Settings) -> list[float]:
    """Leave the best round's weights in the network, and return each round's validation score."""
    checkpoint = draft.resume_folder / f"{run}.ckpt"
    if checkpoint.exists():
        print("Resuming from the last checkpoint.", file=sys.stderr)
    for module in learner.train().modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = settings.dropout
    keeper = Keeper(checkpoint)
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")
        trainer = Trainer(
            accelerator=device,
            devices=1,
            precision=choose_precision(device),
            max_epochs=learner.rounds,
            reload_dataloaders_every_n_epochs=1,
            num_sanity_val_steps=0,
            callbacks=[Bar(learner.steps), keeper],
            logger=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        try:
            trainer.fit(learner, ckpt_path=checkpoint if checkpoint.exists() else None, weights_only=True)
        except SIGTERMException:  # Lightning would exit as if all were well
            raise SystemExit(_TERMINATED) from None
    learner.load_state_dict(keeper.best)
    return keeper.scores

"""A training run, from examples to a committed model folder."""

import logging
import sys
import time
import warnings
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
import xxhash
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from lightning.pytorch import Trainer
from lightning.pytorch.utilities.exceptions import SIGTERMException
from safetensors.torch import save

from corpora.drafts import Draft, write_artifact
from corpora.example import Example, Shard
from retriever.models import files
from retriever.models.checks import refuse_chinese
from retriever.models.config import encoder_name
from retriever.models.network import Network
from retriever.models.store import save_network
from retriever.models.tokenizer import reads_chinese
from retriever.training.batches import Batcher
from retriever.training.callbacks import Bar, Keeper
from retriever.training.feed import Feed
from retriever.training.holdout import hold_out, hold_out_threads
from retriever.training.loop import METRIC, Learner
from retriever.training.machine import choose_device, choose_precision
from retriever.training.queries import sample_queries
from retriever.training.settings import Settings, default_settings
from retriever.training.start import first_network, freeze, planned_config, sample
from retriever.training.team import is_follower
from retriever.training.variation import Variation

_TYPICAL_EXAMPLES = 20_000
_SCALING_TEXTS = 300
_TERMINATED = 143


def train_model(
    examples: Sequence[Example],
    output: str | Path,
    *,
    shards: Sequence[Shard] = (),
    valid: Sequence[Example] | None = None,
    init: str | None = None,
    shape: dict[str, Any] | None = None,
    settings: Settings | None = None,
    paraphrases: Mapping[str, Sequence[str]] | None = None,
    device: str = "auto",
    processes: int = 1,
) -> dict[str, Any]:
    """Train on `examples` and `shards`, write the model and return its record. The same call resumes a run.

    `init` is an encoder's hub name or folder, a model folder or "default". `shape` holds the
    `NetworkConfig` fields to set; the others are the defaults, or those of the model in `init`.
    With more `processes`, the calling program is run again for each, and those end within this call.
    """
    started = time.monotonic()
    config, device = planned_config(init, shape or {}), choose_device(device, processes)
    if config.reranks and any(example.grounds for example in examples):
        config = replace(config, grounded=True)
    settings = settings or default_settings(config)
    follows = is_follower(processes)
    with nullcontext(Draft(Path(output, "unused"))) if follows else write_artifact(output, "model") as draft:
        if not valid and shards:
            shards, valid = hold_out_threads(shards, settings.seed)
        elif not valid:
            examples, valid = hold_out(examples, settings.seed)
        typical = [*examples, *(shards[0].load() if shards else ())]
        network = first_network(init, config, typical, settings.seed)
        if not reads_chinese(network.tokenizer):
            refuse_chinese([example.response for example in typical], "The training data")
        if settings.frozen:
            freeze(network, settings.frozen)
        typical = sample(typical, _TYPICAL_EXAMPLES, settings.seed)
        # Open chat has few stock lines, and dialogues that follow goals have many.
        batcher = Batcher(network.tokenizer, config, typical if config.grounded else ())
        feed, typical = Feed(examples, shards, settings), typical + list(valid)
        run = _fingerprint(network, [*examples, *valid], shards, settings, paraphrases)
        variation = Variation.of(network, typical, settings.swapped, paraphrases or {})
        learner = Learner(network, batcher, variation, feed, valid, settings, run)
        scores = _fit(learner, draft, device, processes, settings)
        if follows:
            raise SystemExit

        queries = sample_queries(network.to(device), batcher, typical, settings.seed)
        draft.path(files.QUERIES).write_bytes(save({"queries": queries.half()}))
        texts = list({text: None for e in typical for text in (*e.persona, *e.history, e.response)})
        save_network(network, draft, sample(texts, _SCALING_TEXTS, settings.seed))
        origin = init if config.from_scratch else encoder_name(init)
        draft.info["training"] = {
            "init": Path(origin).resolve().name if origin and Path(origin).exists() else origin,
            **asdict(settings),
            "paraphrased": len(paraphrases or ()),
            "examples": feed.size,
            "steps": learner.steps,
            "device": torch.cuda.get_device_name() if device == "cuda" else device,
            "processes": processes,
            "precision": choose_precision(device),
            "seconds": round(time.monotonic() - started),
            "validation": {
                "examples": len(valid),
                METRIC: round(max(scores), 4),
                "by_round": [round(score, 4) for score in scores],
            },
        }
    return draft.info


def _fingerprint(
    network: Network, examples: Sequence[Example], shards: Sequence[Shard], *settings: object
) -> str:
    """Names a run, so that a checkpoint is never resumed with other data, settings or starting weights."""
    digest = xxhash.xxh3_64(repr((network.config, settings, [(s.name, s.size) for s in shards])).encode())
    for example in examples:
        digest.update("\0".join((*example.persona, "", *example.history, example.response)).encode())
        if example.grounds:
            digest.update(repr((example.grounds, example.goal, example.facts)).encode())
    for weights in network.parameters():
        digest.update(weights.detach().contiguous().numpy().tobytes())
    return digest.hexdigest()


def _fit(learner: Learner, draft: Draft, device: str, processes: int, settings: Settings) -> list[float]:
    """Leave the best round's weights in the network, and return each round's validation score."""
    checkpoint = draft.resume_folder / f"{learner.run}.ckpt"
    if checkpoint.exists() and not is_follower(processes):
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
            devices=processes,
            # Some layers rest in a batch that has no use for them.
            strategy="ddp_find_unused_parameters_true" if processes > 1 else "auto",
            plugins=[LightningEnvironment()],  # on this machine, also inside a cluster's job
            use_distributed_sampler=False,
            precision=choose_precision(device),
            max_epochs=learner.rounds,
            reload_dataloaders_every_n_epochs=1,
            num_sanity_val_steps=0,
            callbacks=[keeper] if is_follower(processes) else [Bar(learner.steps), keeper],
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

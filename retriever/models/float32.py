"""A model's stages run in torch, unrounded: what the int8 export is compared with."""

from typing import Any

import torch
from numpy.typing import NDArray

from corpora.artifacts import Artifact
from retriever.models.runtime import Runner
from retriever.models.stages import stages
from retriever.models.store import load_network


def float_runners(model: Artifact) -> dict[str, Runner]:
    return {name: _runner(stage) for name, stage in stages(load_network(model)).items()}


def _runner(stage: torch.nn.Module) -> Runner:
    @torch.no_grad()
    def run(*arrays: NDArray[Any]) -> list[NDArray[Any]]:
        return [output.numpy() for output in stage(*map(torch.tensor, arrays))]

    return run

"""A model's stages run in torch, unrounded: on a GPU, and as what the int8 export is compared with."""

from typing import Any

import torch
from numpy.typing import NDArray

from corpora.artifacts import Artifact
from indexes import device as gpu
from retriever.models.config import Device
from retriever.models.runtime import Runner
from retriever.models.stages import stages
from retriever.models.store import load_network


def float_runners(model: Artifact, device: Device) -> dict[str, Runner]:
    place = gpu.require_gpu() if device == "cuda" else torch.device("cpu")
    return {name: _runner(stage, place) for name, stage in stages(load_network(model).to(place)).items()}


def _runner(stage: torch.nn.Module, device: torch.device) -> Runner:
    @torch.no_grad()
    def run(*arrays: NDArray[Any]) -> list[NDArray[Any]]:
        return [output.cpu().numpy() for output in stage(*(torch.tensor(a, device=device) for a in arrays))]

    return run

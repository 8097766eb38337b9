"""Torch modules as ONNX graphs."""

import logging
import warnings
from pathlib import Path

import torch
from onnx import ModelProto
from onnx.external_data_helper import set_external_data
from onnx_ir.passes.common import ClearMetadataAndDocStringPass

from retriever.models.stages import Stage

_OPSET = 20
_SMALLEST_SHARED = 16_384


def export_stage(stage: Stage, path: Path, weights: Path) -> None:
    """The graph reads its large tensors from `weights`, a file beside it, so that they are stored once."""
    config = stage.network.config
    # Distinct sample sizes, so that the tracer takes no two axes for one.
    varying = sorted({axis for axes in stage.inputs.values() for axis in axes if not hasattr(config, axis)})
    sample = tuple(
        torch.ones(
            [2 * varying.index(axis) + 3 if axis in varying else getattr(config, axis) for axis in axes],
            dtype=torch.int64 if name.endswith(("ids", "roles")) else torch.float32,
        )
        for name, axes in stage.inputs.items()
    )
    shapes = [{i: axis for i, axis in enumerate(axes) if axis in varying} for axes in stage.inputs.values()]
    graph = to_onnx(stage, sample, list(stage.inputs), shapes)
    stored = weights.read_bytes()
    for tensor in graph.graph.initializer:
        data = tensor.raw_data
        if len(data) >= _SMALLEST_SHARED and (offset := stored.find(data)) >= 0:
            set_external_data(tensor, weights.name, offset, len(data))
            tensor.ClearField("raw_data")
    path.write_bytes(graph.SerializeToString())


def to_onnx(
    module: torch.nn.Module, sample: tuple[torch.Tensor, ...], names: list[str], shapes: list[dict[int, str]]
) -> ModelProto:
    """`shapes` names the axes of each input that vary."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            module, sample, input_names=names, dynamic_shapes=shapes, opset_version=_OPSET, verbose=False
        )
    assert program is not None
    ClearMetadataAndDocStringPass()(program.model)  # it holds stack traces, with the trainer's paths
    return program.model_proto

"""Runs a model's exported stages on arrays, in ONNX Runtime."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import onnxruntime
from numpy.typing import NDArray

from corpora.artifacts import Artifact
from retriever.models.files import graph_file

Runner = Callable[..., Sequence[NDArray[Any]]]
STAGES = ("encode", "encode-persona", "skim", "query", "rerank")


def int8_runners(model: Artifact) -> dict[str, Runner]:
    return {
        name: graph_runner(model.path(graph_file(name))) for name in STAGES if graph_file(name) in model.files
    }


def graph_runner(path: Path) -> Runner:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # whole batches side by side use the cores better
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # it would keep a plan for every shape ever seen
    session = onnxruntime.InferenceSession(
        path,
        options,
        providers=["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],  # the fused kernel is eight times slower than its parts
    )
    names = [argument.name for argument in session.get_inputs()]
    outputs = [result.name for result in session.get_outputs()]

    def run(*arrays: NDArray[Any]) -> list[NDArray[Any]]:
        results: list[NDArray[Any]] = session.run(outputs, dict(zip(names, arrays, strict=True)))
        return results

    return run

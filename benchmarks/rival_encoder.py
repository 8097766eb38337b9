"""An int8 MiniLM in ONNX Runtime that reads persona and history as one text, set up to be quickest."""

from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from onnx import TensorProto
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.fusion_options import FusionOptions
from onnxruntime.transformers.optimizer import optimize_model
from tokenizers import Tokenizer

from benchmarks.common import report
from benchmarks.peer import one_text
from benchmarks.timing import milliseconds
from corpora.cores import core_count
from corpora.example import Example
from indexes.codes import Floats
from retriever.models.config import BASE_ENCODER

Encode = Callable[[Example], Floats]


def quickest_encoder(folder: Path, tuning: Sequence[Example]) -> Encode:
    encoders = {
        f"{threads} threads, fused attention: {fuses}": _encoder(_graph(folder, fuses), threads)
        for fuses, threads in product((False, True), {1, core_count()})
    }
    times = milliseconds({name: (encode, tuning) for name, encode in encoders.items()})
    best = min(times, key=lambda name: times[name]["median"])
    report(
        "the rival's encoder",
        chosen=best,
        tried={name: round(own["median"], 2) for name, own in times.items()},
    )
    return encoders[best]


def _graph(folder: Path, fuses_attention: bool) -> Path:
    if not (path := folder / f"encoder-{fuses_attention}.onnx").exists():
        options = FusionOptions("bert")
        options.enable_attention, options.enable_skip_layer_norm = fuses_attention, False  # as for ours
        published = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
        fused = optimize_model(published, optimization_options=options, opt_level=0)
        fused.save_model_to_file(str(floats := path.with_suffix(".float.onnx")))
        quantize_dynamic(floats, path, extra_options={"DefaultTensorType": TensorProto.FLOAT})
    return path


def _encoder(graph: Path, threads: int) -> Encode:
    tokenizer, options = Tokenizer.from_pretrained(BASE_ENCODER), onnxruntime.SessionOptions()
    tokenizer.no_padding()
    options.intra_op_num_threads = threads
    options.add_session_config_entry(
        "session.force_spinning_stop", "1"
    )  # or it would slow whatever runs next
    session = onnxruntime.InferenceSession(graph, options, disabled_optimizers=["SkipLayerNormFusion"])

    def encode(example: Example) -> Floats:
        ids = np.array([tokenizer.encode(one_text(example)).ids])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        pooled = session.run(None, inputs)[0][0].mean(0)
        return pooled / np.linalg.norm(pooled)

    return encode

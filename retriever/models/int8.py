"""Stand-ins for linear and embedding layers that export as 8-bit ONNX operators.

Inputs are scaled row by row. ONNX Runtime's own dynamic quantisation scales by the whole batch,
which would make a text's vector depend on its neighbours.
"""

from copy import deepcopy
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding
from torch.onnx.ops import symbolic

_LEVELS = 127
_ZERO = 128
_NARROWEST = 32  # thinner layers gain nothing

Module = TypeVar("Module", bound=nn.Module)


def _quantise(weight: Tensor) -> tuple[Tensor, Tensor]:
    """Bytes, and a scale for each row."""
    scales = weight.detach().abs().amax(dim=1).clamp(min=1e-12) / _LEVELS
    return (weight.detach() / scales[:, None]).round().to(torch.int8), scales


class Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        values, scales = _quantise(layer.weight)
        self.weight = nn.Buffer(values.T.contiguous())
        self.column_scales = nn.Buffer(scales)
        self.bias = layer.bias

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        steps = torch.maximum(rows.amax(-1), -rows.amin(-1)).clamp(min=1e-12) / _LEVELS
        zeros = torch.full_like(steps, _ZERO, dtype=torch.uint8)
        levels = symbolic(
            "QuantizeLinear", (rows, steps, zeros), {"axis": 0}, dtype=torch.uint8, shape=rows.shape
        )
        product = symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (
                levels,
                self.weight,
                torch.tensor(1.0),
                self.column_scales,
                torch.tensor(_ZERO, dtype=torch.uint8),
            ),
            dtype=rows.dtype,
            shape=(rows.shape[0], len(self.column_scales)),
            version=1,
        )
        outputs = product * steps[:, None]
        if self.bias is not None:
            outputs = outputs + self.bias
        return outputs.reshape(*inputs.shape[:-1], len(self.column_scales))


class Int8Embedding(nn.Module):
    def __init__(self, layer: nn.Embedding) -> None:
        super().__init__()
        values, scales = _quantise(layer.weight)
        self.weight = nn.Buffer(values)
        self.row_scales = nn.Buffer(scales)

    def forward(self, ids: Tensor) -> Tensor:
        return embedding(ids, self.weight).float() * embedding(ids, self.row_scales[:, None])


def to_int8(module: Module) -> Module:
    """A copy for export. It computes nothing in torch."""
    module = deepcopy(module)
    for parent in list(module.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Linear and min(child.weight.shape) >= _NARROWEST:
                setattr(parent, name, Int8Linear(child))
            elif type(child) is nn.Embedding:
                setattr(parent, name, Int8Embedding(child))
    return module


def to_float(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """From the weights of a `to_int8` copy, those of its original, rounded."""
    floats = dict(weights)
    for name, scales in weights.items():
        layer, _, kind = name.rpartition(".")
        if kind in ("row_scales", "column_scales"):
            values = weights[f"{layer}.weight"]
            rows = values if kind == "row_scales" else values.T.contiguous()
            floats[f"{layer}.weight"] = rows * scales[:, None]
            del floats[name]
    return floats

"""Stand-ins for linear and embedding layers that export as 8-bit ONNX operators.

Inputs have fixed scales, measured on sample texts. ONNX Runtime's own dynamic quantisation scales by the
whole batch, which is slower and would make a text's vector depend on its neighbours.
"""

from collections.abc import Callable
from copy import deepcopy
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding
from torch.onnx.ops import symbolic

# x86 CPUs without VNNI add two products in 16 bits, which weights of a full 8 bits would overflow.
_WEIGHT_LEVELS = 64
_SMOOTHING = 0.6
_HEADROOM = 1.2  # for texts unlike the sample

Module = TypeVar("Module", bound=nn.Module)


def _quantise(weight: Tensor, levels: int) -> tuple[Tensor, Tensor]:
    """Bytes, and a scale for each row."""
    scales = weight.detach().abs().amax(dim=1).clamp(min=1e-12) / levels
    return (weight.detach() / scales[:, None]).round().to(torch.int8), scales


class Int8Linear(nn.Module):
    """`bounds` holds the least and the greatest value seen of each input."""

    def __init__(self, layer: nn.Linear, bounds: Tensor) -> None:
        super().__init__()
        # A few inputs dwarf the rest, so part of each one's size moves into the weights (SmoothQuant).
        sizes = bounds.abs().amax(0).clamp(min=0.01) ** _SMOOTHING
        low, high = (bounds / sizes).aminmax()
        low, high = _HEADROOM * low.clamp(max=0), _HEADROOM * high.clamp(min=0.01)
        step = (high - low) / 255
        values, scales = _quantise(layer.weight * sizes * step, _WEIGHT_LEVELS)
        self.input_scales = nn.Buffer(1 / (sizes * step))
        self.zero = nn.Buffer((-low / step).round().to(torch.uint8))
        self.weight = nn.Buffer(values.T.contiguous())
        self.column_scales = nn.Buffer(scales)
        self.bias = layer.bias

    def forward(self, inputs: Tensor) -> Tensor:
        one = torch.tensor(1.0)
        levels = symbolic(
            "QuantizeLinear",
            (inputs * self.input_scales, one, self.zero),
            dtype=torch.uint8,
            shape=inputs.shape,
        )
        return symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (levels, self.weight, one, self.column_scales, self.zero, None, self.bias),
            dtype=inputs.dtype,
            shape=(*inputs.shape[:-1], len(self.column_scales)),
            version=1,
        )


class Int8Embedding(nn.Module):
    def __init__(self, layer: nn.Embedding) -> None:
        super().__init__()
        values, scales = _quantise(layer.weight, 127)
        self.weight = nn.Buffer(values)
        self.row_scales = nn.Buffer(scales[:, None])

    def forward(self, ids: Tensor) -> Tensor:
        return embedding(ids, self.weight).float() * embedding(ids, self.row_scales)


@torch.no_grad()
def to_int8(module: Module, run_sample: Callable[[Module], object]) -> Module:
    """A copy for export, which computes nothing in torch. Linear layers that the sample misses stay float."""
    module = deepcopy(module)
    bounds: dict[nn.Module, Tensor] = {}

    def watch(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        rows = inputs[0].flatten(0, -2)
        rows = torch.cat([rows, bounds.get(layer, rows[:1])])
        bounds[layer] = torch.stack([rows.amin(0), rows.amax(0)])

    hooks = [layer.register_forward_pre_hook(watch) for layer in module.modules() if type(layer) is nn.Linear]
    run_sample(module)
    for hook in hooks:
        hook.remove()
    for parent in list(module.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear) and child in bounds:
                setattr(parent, name, Int8Linear(child, bounds[child]))
            elif type(child) is nn.Embedding:
                setattr(parent, name, Int8Embedding(child))
    return module


def to_float(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """From the weights of a `to_int8` copy, those of its original, rounded."""
    floats = dict(weights)
    for name in weights:
        layer, _, kind = name.rpartition(".")
        weight = f"{layer}.weight"
        if kind == "row_scales":
            floats[weight] = weights[weight] * floats.pop(name)
        elif kind == "column_scales":
            rows = (weights[weight] * floats.pop(name)).T.contiguous()
            floats[weight] = rows * floats.pop(f"{layer}.input_scales")
            del floats[f"{layer}.zero"]
    return floats

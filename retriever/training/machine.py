"""What the hardware offers training."""

import ctypes
import platform
from typing import Literal

import torch

from corpora.errors import InputError
from indexes.device import require_gpu

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def choose_device(wanted: str, processes: int = 1) -> str:
    if wanted == "cuda":
        require_gpu()
    if wanted == "cpu" or not torch.cuda.is_available():
        return "cpu"
    if processes > (count := torch.cuda.device_count()):
        raise InputError(f"Each process needs a GPU, and torch finds {count}. Lower --processes.")
    return "cuda"


def choose_precision(device: str) -> Literal["bf16-mixed", "16-mixed", "32-true"]:
    if device == "cuda":
        return "bf16-mixed" if torch.cuda.is_bf16_supported(including_emulation=False) else "16-mixed"
    features = torch.cpu.get_capabilities()
    return "bf16-mixed" if features.get("avx512_bf16") or features.get("amx_bf16") else "32-true"


def quick_inference(device: torch.device) -> torch.autocast:
    """bfloat16 where training has it."""
    return torch.autocast(device.type, torch.bfloat16, enabled=choose_precision(device.type) == "bf16-mixed")


def keep_freed_memory() -> None:
    """Stop glibc from handing every step's tensors back to the system, only to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
        libc.mallopt(_M_MMAP_MAX, 0)

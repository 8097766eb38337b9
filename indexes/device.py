"""The GPU, as torch finds it."""

import torch

from corpora.errors import InputError


def require_gpu() -> torch.device:
    if not torch.cuda.is_available():
        raise InputError("torch finds no CUDA device. Install a CUDA build of torch, or use --device cpu.")
    return torch.device("cuda")

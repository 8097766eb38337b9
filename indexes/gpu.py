"""A scan of every row on a GPU, in half precision: by FAISS if it is built for one, and else by torch."""

from functools import cache
from threading import Lock
from typing import Any

import faiss
import numpy as np
import torch

from indexes import device
from indexes.codes import Codes, Floats, Rows

_COPIED_AT_ONCE = 65_536
_MOST_SCORES = 1 << 28  # held at once: 512 MB
_FAISS_LOCK = Lock()  # indexes that share FAISS's GPU resources may not be used at the same time


def open_scanner(codes: Codes) -> "FaissScanner | TorchScanner":
    return FaissScanner(codes) if faiss.get_num_gpus() else TorchScanner(codes)


class TorchScanner:
    def __init__(self, codes: Codes) -> None:
        self._vectors = torch.empty(codes.values.shape, dtype=torch.half, device=device.require_gpu())
        for block in _blocks(codes):
            self._vectors[block] = torch.from_numpy(codes.vectors(block))

    def nearest(self, queries: Floats, depth: int) -> Rows:
        halves = torch.tensor(queries).to(self._vectors)
        batches = torch.split(halves, max(1, _MOST_SCORES // len(self._vectors)))
        return torch.cat([(batch @ self._vectors.T).topk(depth).indices for batch in batches]).cpu().numpy()


class FaissScanner:
    """Flat, since fast-scan lists have no GPU form. It takes no filter, and finds 2,048 rows at most."""

    def __init__(self, codes: Codes) -> None:
        halves = faiss.index_factory(codes.values.shape[1], "SQfp16", faiss.METRIC_INNER_PRODUCT)
        for block in _blocks(codes):
            halves.add(codes.vectors(block))
        with _FAISS_LOCK:
            self._index = _on_gpu(halves)

    def nearest(self, queries: Floats, depth: int) -> Rows:
        with _FAISS_LOCK:
            return np.asarray(self._index.search(queries, depth)[1])


def _on_gpu(index: Any) -> Any:
    return faiss.index_cpu_to_gpu(_resources(), 0, index)


@cache
def _resources() -> Any:
    return faiss.StandardGpuResources()


def _blocks(codes: Codes) -> list[slice]:
    return [slice(start, start + _COPIED_AT_ONCE) for start in range(0, len(codes.scales), _COPIED_AT_ONCE)]

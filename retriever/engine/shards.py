"""Encodes shards of replies, here or on a job's workers."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import tee
from pathlib import Path
from typing import Any

import pyarrow as pa
from cachetools import LRUCache, cached
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from corpora.artifacts import Artifact
from corpora.cores import CORES_ARE_BUSY
from corpora.job import Job
from retriever.models.model import Model

_ARRAYS = ("vectors", "tokens", "lengths")


def encoded_shards(
    model: Model, shards: Iterable[pa.RecordBatch], job: Job | None
) -> Iterator[tuple[pa.RecordBatch, tuple[NDArray[Any], ...]]]:
    """Each in order, with what `TextEncoder.replies` gives for it."""
    if not job:
        return ((shard, model.encoder.replies(shard["text"].to_pylist())) for shard in shards)
    artifact, (shards, ahead) = replace(model.artifact, folder=model.artifact.folder.absolute()), tee(shards)
    done = job.run("shards", _encode, ((artifact, shard["text"].to_pylist()) for shard in ahead))
    arrays = (load_file(path) for path, _ in done)
    return zip(shards, (tuple(map(own.__getitem__, _ARRAYS)) for own in arrays), strict=True)


def _encode(task: tuple[Artifact, list[str]], path: Path) -> None:
    CORES_ARE_BUSY.set(True)  # the node's other cores have shards of their own
    save_file(dict(zip(_ARRAYS, _loaded(task[0]).encoder.replies(task[1]), strict=True)), path)


@cached(LRUCache(1), key=lambda artifact: artifact.checksum)
def _loaded(artifact: Artifact) -> Model:
    return Model(artifact)

"""From keys to the rows that have them: sorted hashes, memory-mapped."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from corpora.artifacts import Artifact
from corpora.drafts import Draft
from indexes.arrays import append_array, map_array

_FILES = {"keys.u64": "<u8", "key_offsets.i64": "<i8", "key_rows.i32": "<i4"}


def _hashes(keys: Iterable[str]) -> Iterator[int]:
    return map(xxh3_64_intdigest, map(str.encode, keys))


class Postings:
    def __init__(self, artifact: Artifact, folder: str) -> None:
        self._keys, self._offsets, self._rows = (
            map_array(artifact.path(f"{folder}/{name}"), kind) for name, kind in _FILES.items()
        )

    def find(self, keys: Sequence[str]) -> dict[str, NDArray[np.int32]]:
        """The rows, ascending, of those of the keys that have any."""
        hashes = np.fromiter(_hashes(keys), np.uint64, len(keys))
        places = self._keys.searchsorted(hashes)
        found = np.flatnonzero(self._keys.take(places, mode="clip") == hashes)
        starts, ends = (self._offsets[places[found] + side].tolist() for side in (0, 1))
        return {
            keys[n]: self._rows[start:end] for n, start, end in zip(found.tolist(), starts, ends, strict=True)
        }


class PostingsWriter:
    def __init__(self) -> None:
        self._hashes, self._rows, self._count = array("Q"), array("i"), 0

    def add_row(self, keys: Iterable[str]) -> None:
        self._hashes.extend(_hashes(keys))
        self._rows.extend(repeat(self._count, len(self._hashes) - len(self._rows)))
        self._count += 1

    def write(self, draft: Draft, folder: str) -> None:
        hashes = np.frombuffer(self._hashes, np.uint64)
        rows = np.frombuffer(self._rows, np.int32)[hashes.argsort(kind="stable")]
        hashes.sort()
        starts = np.flatnonzero(np.append(True, hashes[1:] != hashes[:-1]))
        arrays: list[NDArray[Any]] = [hashes[starts], np.append(starts, len(hashes)), rows]
        for (name, kind), values in zip(_FILES.items(), arrays, strict=True):
            append_array(draft.path(f"{folder}/{name}"), values, kind)

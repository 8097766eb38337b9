"""What an index stores of each reply beside its vector: the row as it was given, and its token ids."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import xxhash
from numpy.typing import NDArray

from corpora.artifacts import Artifact, Draft
from indexes.arrays import append_array, map_array
from indexes.codes import Codes, Rows
from retriever.models.replies import EncodedReplies

ROW_SCHEMA = pa.schema([(name, pa.string()) for name in ("text", "id", "metadata")])
ROWS, _TOKENS, _OFFSETS = "replies.arrow", "tokens.bin", "token_offsets.i64"


def row_hash(text: str, own_id: str | None, metadata: str | None) -> int:
    """Equal for duplicate rows; and the id of a row without its own, the same in every index."""
    own_id, metadata = own_id or "", metadata or ""
    return xxhash.xxh3_64_intdigest(f"{len(own_id)} {len(metadata)} {own_id}{metadata}{text}".encode())


class Bank:
    """One segment's replies, memory-mapped."""

    def __init__(self, index: Artifact, info: dict[str, Any], codes: Codes) -> None:
        name = info["name"]
        table = pa.ipc.open_file(pa.memory_map(str(index.path(f"{name}/{ROWS}")))).read_all()
        self._texts, self._ids, self._metadata = table.columns
        tokens = map_array(index.path(f"{name}/{_TOKENS}"), info["token_type"])
        self.encoded = EncodedReplies(codes, tokens, map_array(index.path(f"{name}/{_OFFSETS}"), "<i8"))

    def text(self, row: int) -> str:
        text: str = self._texts[row].as_py()
        return text

    def id(self, row: int) -> str:
        return self._ids[row].as_py() or f"{row_hash(self.text(row), None, self._metadata[row].as_py()):016x}"

    def texts(self) -> Iterator[str]:
        for chunk in self._texts.chunks:
            yield from chunk.to_pylist()


class TokenWriter:
    def __init__(self, draft: Draft, name: str, vocabulary: int) -> None:
        self.type = "<u2" if vocabulary <= 2**16 else "<u4"
        self._tokens, self._offsets = draft.path(f"{name}/{_TOKENS}"), draft.path(f"{name}/{_OFFSETS}")
        self._written = 0
        append_array(self._offsets, np.zeros(1), "<i8")

    def add(self, tokens: NDArray[Any], lengths: Rows) -> None:
        append_array(self._tokens, tokens, self.type)
        append_array(self._offsets, self._written + lengths.cumsum(), "<i8")
        self._written += len(tokens)

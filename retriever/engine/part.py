"""One immutable run of an index's replies, memory-mapped: rows as they were given, and what is derived."""

import json
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import xxhash

from corpora.artifacts import Artifact
from corpora.languages import HAN, Language, language_of
from indexes.arrays import map_array, map_table
from indexes.codes import Mask, Rows
from indexes.segment import Segment
from retriever.engine.labels import Labels
from retriever.models.replies import EncodedReplies

ROW_SCHEMA = pa.schema([(name, pa.string()) for name in ("text", "id", "metadata")])
ROWS, LABELS, TOKENS, OFFSETS = "replies.arrow", "labels.arrow", "tokens.bin", "token_offsets.i64"
PROMPTS, OWNERS = "prompts", "prompts/owners.i64"


def row_hash(text: str, own_id: str | None, metadata: str | None) -> int:
    """Equal for duplicate rows."""
    own_id, metadata = own_id or "", metadata or ""
    return xxhash.xxh3_64_intdigest(f"{len(own_id)} {len(metadata)} {own_id}{metadata}{text}".encode())


def reply_id(text: str, own_id: str | None, metadata: str | None) -> str:
    """The same in every index."""
    return own_id or f"{row_hash(text, None, metadata):016x}"


class Prompts(NamedTuple):
    segment: Segment
    owners: Rows  # the reply of each


class Part:
    def __init__(self, index: Artifact, info: dict[str, Any]) -> None:
        name = info["name"]
        self.info, self.files = info, index.files_in(f"{name}/")
        self.table = map_table(index.path(f"{name}/{ROWS}"))
        self._texts, self._ids, self._metadata = self.table.columns
        self.segment = Segment.load(index, info)
        tokens = map_array(index.path(f"{name}/{TOKENS}"), info["token_type"])
        offsets = map_array(index.path(f"{name}/{OFFSETS}"), "<i8")
        self.encoded = EncodedReplies(self.segment.codes, tokens, offsets)
        self.prompts = None
        if "prompts" in info:
            owners = map_array(index.path(f"{name}/{OWNERS}"), "<i8")
            self.prompts = Prompts(Segment.load(index, info["prompts"]), owners)
        if f"{name}/{LABELS}" in index.files:
            self.labels = Labels(map_table(index.path(f"{name}/{LABELS}")))

    @cached_property
    def labels(self) -> Labels:
        """Formats 1 and 2 don't store them."""
        return Labels.of(self._metadata)

    @cached_property
    def braced(self) -> Rows:
        """The rows that may have slots."""
        return np.flatnonzero(self._matching(r"\{"))

    @cached_property
    def foreign(self) -> dict[Language, Mask]:
        """For each language, the rows in the other one. A row without letters is in neither."""
        has_han, has_latin = self._matching(f"[{HAN}]"), self._matching("[A-Za-z]")
        is_chinese = has_han & ~has_latin
        mixed = np.flatnonzero(has_han & has_latin)
        is_chinese[mixed] = [language_of(self.text(row)) == "zh" for row in mixed.tolist()]
        return {"en": is_chinese, "zh": has_latin & ~is_chinese}

    def _matching(self, pattern: str) -> Mask:
        import pyarrow.compute as pc  # slow to import, and most turns need neither

        return np.asarray(pc.match_substring_regex(self._texts, pattern))

    def __len__(self) -> int:
        return len(self.segment)

    def text(self, row: int) -> str:
        text: str = self._texts[row].as_py()
        return text

    def id_and_metadata(self, row: int) -> tuple[str, dict[str, Any]]:
        metadata = self._metadata[row].as_py()
        return reply_id(self.text(row), self._ids[row].as_py(), metadata), json.loads(
            metadata
        ) if metadata else {}

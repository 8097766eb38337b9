"""Writes one part of an index, from the rows of earlier parts and from new ones."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpora.drafts import Draft
from corpora.job import Job
from corpora.progress import progress
from indexes.arrays import append_array, map_table
from indexes.codes import Floats, Mask, Rows
from indexes.writer import SegmentWriter
from retriever.engine.labels import Labels
from retriever.engine.part import (
    LABELS,
    OFFSETS,
    OWNERS,
    PROMPTS,
    ROW_SCHEMA,
    ROWS,
    TOKENS,
    Part,
)
from retriever.engine.prompts import prompts_in
from retriever.engine.shards import encoded_shards
from retriever.models.files import STARTER_REPLIES
from retriever.models.model import Model

_AT_ONCE = 8192


def write_part(
    draft: Draft,
    model: Model,
    copies: Sequence[tuple[Part, Mask]] = (),
    new: Iterable[pa.RecordBatch] = (),
    new_count: int = 0,
    job: Job | None = None,
) -> dict[str, Any]:
    """Each copy is a part and the rows to keep of it, which are not encoded again. Returns the record.

    With a `job`, its workers encode the new rows.
    """
    number = draft.info.get("segments_written", 1)
    draft.info["segments_written"] = number + 1
    with ExitStack() as files:
        writer = _PartWriter(draft, f"segment-{number}", model, files)
        for part, keep in copies:
            writer.copy(part, keep)
        with progress("Encoding", total=new_count, unit="replies") as bar:
            shards = (
                batch.slice(start, _AT_ONCE) for batch in new for start in range(0, len(batch), _AT_ONCE)
            )
            for rows, encoded in encoded_shards(model, shards, job):
                writer.add(rows, *encoded)
                bar.update(len(rows))
    return writer.finish(draft.info["recall_target"])


class _PartWriter:
    def __init__(self, draft: Draft, name: str, model: Model, files: ExitStack) -> None:
        self._draft, self._name, self._encoder = draft, name, model.encoder
        self._vectors = SegmentWriter(draft, name, model.sample_queries()[::2], on_gpu=model.device == "cuda")
        self._token_type = "<u2" if model.encoder.vocabulary <= 2**16 else "<u4"
        file = files.enter_context(self._path(ROWS).open("wb"))
        self._table = files.enter_context(pa.ipc.new_file(file, ROW_SCHEMA))
        self._rows = self._tokens = self._prompt_count = 0
        append_array(self._path(OFFSETS), np.zeros(1), "<i8")

    def copy(self, part: Part, keep: Mask) -> None:
        self._vectors.copy(part.segment, keep)
        if part.prompts and (kept := keep[part.prompts.owners]).any():
            self._prompts.copy(part.prompts.segment, kept)
            self._add_owners((np.cumsum(keep) - 1)[part.prompts.owners[kept]])
        for start in range(0, len(part), _AT_ONCE):
            if (here := keep[start : start + _AT_ONCE]).any():
                table = part.table.slice(start, _AT_ONCE).filter(here).combine_chunks()
                self._add_rows(table, *part.encoded.tokens_of(start + np.flatnonzero(here)))

    def add(self, batch: pa.RecordBatch, vectors: Floats, tokens: NDArray[Any], lengths: Rows) -> None:
        self._vectors.add(vectors)
        prompts = list(map(prompts_in, batch["metadata"].to_pylist()))
        if texts := list(chain(*prompts)):
            self._prompts.add(self._encoder.replies(texts)[0])
            self._add_owners(np.arange(len(batch)).repeat(list(map(len, prompts))))
        self._add_rows(batch, tokens, lengths)

    def finish(self, recall: float) -> dict[str, Any]:
        labels = Labels.of(map_table(self._path(ROWS))["metadata"]).table
        with self._path(LABELS).open("wb") as file, pa.ipc.new_file(file, labels.schema) as writer:
            writer.write_table(labels)
        prompts = {"prompts": self._prompts.finish(recall)} if self._prompt_count else {}
        return self._vectors.finish(recall) | {"token_type": self._token_type} | prompts

    @cached_property
    def _prompts(self) -> SegmentWriter:
        # Prompts are searched with a single turn, so small talk stands in for the queries.
        turns = STARTER_REPLIES.read_text(encoding="utf-8").splitlines()[::2]
        return SegmentWriter(self._draft, f"{self._name}/{PROMPTS}", self._encoder.replies(turns)[0])

    def _add_owners(self, rows: Rows) -> None:
        """Before those rows are added."""
        append_array(self._path(OWNERS), self._rows + rows, "<i8")
        self._prompt_count += len(rows)

    def _add_rows(self, rows: pa.Table | pa.RecordBatch, tokens: NDArray[Any], lengths: Rows) -> None:
        self._table.write(rows)
        append_array(self._path(TOKENS), tokens, self._token_type)
        append_array(self._path(OFFSETS), self._tokens + lengths.cumsum(), "<i8")
        self._rows, self._tokens = self._rows + len(rows), self._tokens + len(tokens)

    def _path(self, name: str) -> Path:
        return self._draft.path(f"{self._name}/{name}")

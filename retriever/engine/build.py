"""Replies in, an index folder out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpora.artifacts import write_artifact
from corpora.errors import InputError
from corpora.progress import progress
from corpora.sources import read_turns
from indexes.writer import SegmentWriter
from retriever.engine.bank import ROWS, TokenWriter
from retriever.engine.distinct import read_rows, write_distinct
from retriever.engine.limits import RECALL_TARGET
from retriever.models.files import copy_compact
from retriever.models.model import Model

_SEGMENT = "segment-0"
_ENCODED_AT_ONCE = 8192


def build_index(
    paths: Sequence[Path],
    output: str | Path,
    *,
    model: str | Path | None = None,
    format: str | None = None,
    text_column: str | None = None,
    recall: float = RECALL_TARGET,
) -> dict[str, Any]:
    """Index reply banks, or the responses of dialogues, and return what the manifest records."""
    if not 0 < recall <= 1:
        raise InputError(f"The recall target is {recall}. Give a share above 0 and up to 1.")
    turns = read_turns(paths, format=format, text_column=text_column, personas=False)
    loaded = Model.load(model)
    with write_artifact(output, "index") as draft:
        copy_compact(loaded.artifact, draft)
        # All the input is read first, so that a bad line is found before the long work.
        rows = draft.path(f"{_SEGMENT}/{ROWS}")
        count, duplicates = write_distinct(turns, rows, ", ".join(map(str, paths)))
        vectors = SegmentWriter(draft, _SEGMENT, loaded.sample_queries()[::2])
        tokens = TokenWriter(draft, _SEGMENT, loaded.encoder.vocabulary)
        with progress("Encoding", total=count, unit="replies") as bar:
            for batch in read_rows(rows):
                for start in range(0, len(batch), _ENCODED_AT_ONCE):
                    encoded, *token_ids = loaded.encoder.replies(
                        batch["text"].slice(start, _ENCODED_AT_ONCE).to_pylist()
                    )
                    vectors.add(encoded)
                    tokens.add(*token_ids)
                    bar.update(len(encoded))
        segment = vectors.finish(recall) | {"token_type": tokens.type}
        draft.info.update(replies=count, duplicates_dropped=duplicates, segments=[segment])
    return draft.info

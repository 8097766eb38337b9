"""Corpus folders and files of any format, as one stream of turns."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path

import polars as pl

from corpora.artifacts import MANIFEST, Artifact, open_artifact
from corpora.errors import InputError
from corpora.formats import FORMATS, SPLITS
from corpora.source import Source
from corpora.store import read_batches
from corpora.text import require_file


def read_turns(
    paths: Sequence[Path],
    *,
    format: str | None = None,
    text_column: str | None = None,
    split: str | None = None,
) -> Iterator[pl.DataFrame]:
    """Stream batches in `corpora.schema.SCHEMA`: whole dialogues, numbered from 0 over all the paths.

    `format` overrides the recognised format of files, and `split` labels everything that is read.
    A missing path or a mix of persona variants is refused at the call, before anything is read.
    """
    return stream_turns(open_sources(paths, format=format, text_column=text_column), split)


def open_sources(
    paths: Sequence[Path], *, format: str | None = None, text_column: str | None = None
) -> list[Source | Artifact]:
    if not paths:
        raise InputError("No data was given. Name a file or a corpus folder.")
    if format is not None and format not in FORMATS:
        raise InputError(f"There is no format {format!r}. Choose one of {', '.join(FORMATS)}.")
    sources = [_open(Path(path), format, text_column) for path in paths]
    persona_variant(sources)
    return sources


def persona_variant(sources: Sequence[Source | Artifact]) -> str | None:
    """Whether the personas are PERSONA-CHAT's original or revised ones, where that is known."""
    found = {_variant(source): _path(source) for source in sources}
    found.pop(None, None)
    if len(found) > 1:
        raise InputError(
            f"{found['original']} has original personas and {found['revised']} has revised ones. They are "
            "the same dialogues, so use one variant at a time."
        )
    return next(iter(found), None)


def stream_turns(sources: Sequence[Source | Artifact], split: str | None = None) -> Iterator[pl.DataFrame]:
    if split is not None and split not in SPLITS:
        raise InputError(f"There is no split {split!r}. Choose one of {', '.join(SPLITS)}.")
    label = pl.lit(split) if split else pl.col("split")
    dialogues = 0
    for source in sources:
        dialogues_before = dialogues
        for batch in _read_file(source) if isinstance(source, Source) else read_batches(source):
            numbers = batch["dialogue"].rle_id().cast(pl.Int64) + dialogues
            dialogues = numbers[-1] + 1
            yield batch.with_columns(dialogue=numbers, split=label)
        if dialogues == dialogues_before:
            raise InputError(f"{_path(source)} is empty. Give a file that holds replies or dialogues.")


def _open(path: Path, format: str | None, text_column: str | None) -> Source | Artifact:
    if not path.is_dir():
        require_file(path)
        return Source(path, format, text_column)
    if not (path / MANIFEST).exists():
        raise InputError(
            f"{path} is a folder that holds no corpus. Name the data files in it, "
            "or give a folder made by `retriever ingest`."
        )
    return open_artifact(path, "corpus")


def _variant(source: Source | Artifact) -> str | None:
    return source.persona_variant if isinstance(source, Source) else source.info["persona_variant"]


def _path(source: Source | Artifact) -> Path:
    return source.path if isinstance(source, Source) else source.folder


def _read_file(source: Source) -> Iterator[pl.DataFrame]:
    name = source.format or next(name for name in FORMATS if import_module(FORMATS[name]).recognises(source))
    yield from import_module(FORMATS[name]).read(source)

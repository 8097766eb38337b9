"""Corpus folders and files of any format, as one stream of turns."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from corpora.artifacts import MANIFEST, Artifact, open_artifact
from corpora.errors import InputError
from corpora.formats import FORMATS, SPLITS
from corpora.layouts.reddit import CONVOKIT_FILE
from corpora.readers import reader_of
from corpora.reddit.build import Options, threads_corpus
from corpora.reddit.files import is_reddit
from corpora.source import Source, source_path
from corpora.store import read_batches
from corpora.text import require_file


def read_turns(
    paths: Sequence[Path],
    *,
    format: str | None = None,
    text_column: str | None = None,
    split: str | None = None,
    personas: bool = True,
) -> Iterator[pl.DataFrame]:
    """Stream batches in `corpora.schema.SCHEMA`: whole dialogues, numbered from 0 over all the paths.

    `format` overrides the recognised format of files, and `split` labels everything that is read.
    Without `personas`, mined ones are left out.
    A missing path or a mix of persona variants is refused at the call, before anything is read.
    """
    return stream_turns(open_sources(paths, format=format, text_column=text_column), split, personas=personas)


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
    found = {_variant(source): source_path(source) for source in sources}
    found.pop(None, None)
    if len(found) > 1:
        raise InputError(
            f"{found['original']} has original personas and {found['revised']} has revised ones. They are "
            "the same dialogues, so use one variant at a time."
        )
    return next(iter(found), None)


def check_split(split: str | None) -> None:
    if split is not None and split not in SPLITS:
        raise InputError(f"There is no split {split!r}. Choose one of {', '.join(SPLITS)}.")


def holds_threads(source: Source | Artifact) -> bool:
    return is_reddit(source) if isinstance(source, Source) else "reddit" in source.info


def require_threads(sources: Sequence[Source | Artifact], split: str | None) -> None:
    check_split(split)
    for source in sources:
        if not holds_threads(source):
            if isinstance(source, Source):
                next(stream_turns([source]))  # a damaged file has a better message of its own
            raise InputError(
                f"{source_path(source)} is not Reddit data, and a corpus of threads holds nothing else. "
                "Leave it out: `train` and `index` take several files and corpora at once."
            )


@contextmanager
def dumps_as_corpus(sources: Sequence[Source | Artifact]) -> Iterator[list[Source | Artifact]]:
    """The sources, with their Reddit files paired into one temporary corpus: a thread may span them."""
    dumps = [source for source in sources if isinstance(source, Source) and is_reddit(source)]
    if not dumps:
        yield list(sources)
        return
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        corpus, options = Path(folder, "corpus"), Options(key_file=Path(folder, "key"))
        with threads_corpus(dumps, corpus, options) as (_, draft, _):
            report = draft.info["reddit"]
        dropped = ", ".join(f"{count:,} {reason}" for reason, count in report["dropped"].items() if count)
        print(f"Read {report['read']:,} Reddit records. Dropped: {dropped or 'none'}.", file=sys.stderr)
        yield [source for source in sources if source not in dumps] + [open_artifact(corpus)]


def stream_turns(
    sources: Sequence[Source | Artifact], split: str | None = None, *, personas: bool = True
) -> Iterator[pl.DataFrame]:
    check_split(split)
    label = pl.lit(split) if split else pl.col("split")
    dialogues = 0
    with dumps_as_corpus(sources) as readable:
        for source in readable:
            dialogues_before = dialogues
            for batch in _batches(source, personas):
                numbers = batch["dialogue"].rle_id().cast(pl.Int64) + dialogues
                dialogues = numbers[-1] + 1
                yield batch.with_columns(dialogue=numbers, split=label)
            if dialogues == dialogues_before:
                raise InputError(
                    f"{source_path(source)} is empty. Give a file that holds replies or dialogues."
                )


def _open(path: Path, format: str | None, text_column: str | None) -> Source | Artifact:
    if not path.is_dir():
        require_file(path)
        return Source(path, format, text_column)
    if not (path / MANIFEST).exists():
        if (path / CONVOKIT_FILE).is_file():
            return Source(path / CONVOKIT_FILE, format, text_column)
        raise InputError(
            f"{path} is a folder that holds no corpus. Name the data files in it, "
            "or give a folder made by `retriever ingest`."
        )
    return open_artifact(path, "corpus")


def _variant(source: Source | Artifact) -> str | None:
    return source.persona_variant if isinstance(source, Source) else source.info["persona_variant"]


def _batches(source: Source | Artifact, personas: bool) -> Iterator[pl.DataFrame]:
    if isinstance(source, Source):
        yield from reader_of(source).read(source)
    else:
        yield from read_batches(source, personas=personas)

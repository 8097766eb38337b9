"""Files in, one corpus folder out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from corpora.artifacts import Artifact
from corpora.drafts import write_artifact
from corpora.errors import InputError
from corpora.examples import HAS_CANDIDATES, SPLIT, TRAINING_SPLITS, is_example
from corpora.personas import PERSONAS
from corpora.progress import progress
from corpora.reddit.build import Options, threads_corpus
from corpora.source import Source, file_names
from corpora.sources import (
    holds_threads,
    open_sources,
    persona_variant,
    require_threads,
    stream_turns,
)
from corpora.store import write_batches


def ingest(
    paths: Sequence[Path],
    output: str | Path,
    *,
    format: str | None = None,
    text_column: str | None = None,
    split: str | None = None,
    options: Options | None = None,
) -> dict[str, Any]:
    """Write a corpus folder, or replace one, and return what its manifest records."""
    sources = open_sources(paths, format=format, text_column=text_column)
    options = options or Options()
    if options.deny or any(map(holds_threads, sources)):
        return _ingest_threads(sources, Path(output), options, split)
    counts = _Counts()
    with write_artifact(output, "corpus") as draft:
        write_batches(draft, counts.watch(stream_turns(sources, split)))
        draft.info.update(
            dialogues=counts.dialogues,
            turns=counts.turns,
            examples=counts.examples_by_split(),
            persona_variant=persona_variant(sources),
            sources=file_names(sources),
        )
    return draft.info


def _ingest_threads(
    sources: Sequence[Source | Artifact], output: Path, options: Options, split: str | None
) -> dict[str, Any]:
    require_threads(sources, split)
    for source in sources:
        if isinstance(source, Artifact) and PERSONAS in source.files:
            raise InputError(
                f"{source.folder} has personas, which `ingest` would lose. Use `retriever mine`."
            )
    with threads_corpus(sources, output, options, split) as (_, draft, _):
        return draft.info


@dataclass
class _Counts:
    dialogues: int = 0
    turns: int = 0
    for_training: Counter[str] = field(default_factory=Counter)
    for_eval: Counter[str] = field(default_factory=Counter)
    with_candidates: Counter[str] = field(default_factory=Counter)

    def watch(self, batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        with progress("Reading", unit="turns") as bar:
            for batch in batches:
                self.dialogues = batch["dialogue"][-1] + 1
                self.turns += len(batch)
                self.for_training.update(_count_by_split(batch, is_example("train")))
                self.for_eval.update(_count_by_split(batch, is_example("eval")))
                self.with_candidates.update(_count_by_split(batch, HAS_CANDIDATES))
                bar.update(len(batch))
                yield batch

    def examples_by_split(self) -> dict[str, int]:
        """What training reads of its splits, and what evaluation reads of the others."""
        training = {name: count for name, count in self.for_training.items() if name in TRAINING_SPLITS}
        return dict(sorted({**self.for_eval, **self.with_candidates, **training}.items()))


def _count_by_split(batch: pl.DataFrame, condition: pl.Expr) -> dict[str, int]:
    return dict(batch.filter(condition).group_by(SPLIT).len().iter_rows())

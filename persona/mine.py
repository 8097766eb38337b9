"""Reddit data in, a corpus with personas out."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from corpora.drafts import Draft
from corpora.job import Job
from corpora.personas import PERSONA_SCHEMA, write_personas
from corpora.reddit.build import Options, threads_corpus
from corpora.shuffle import Partition, Spool, partitions, write_spool
from corpora.sources import open_sources, require_threads
from persona.classifier import Classifier
from persona.selection import best_of_each_author, candidates, from_anyone
from persona.settings import Settings
from persona.tagger import require_model

_POOL = 500_000  # the sentences that `random-from-dataset` draws from


def mine(
    paths: Sequence[Path],
    output: str | Path,
    settings: Settings | None = None,
    *,
    format: str | None = None,
    split: str | None = None,
    options: Options | None = None,
) -> dict[str, Any]:
    """Write a corpus of threads with its authors' personas, and return what its manifest records."""
    settings, options = settings or Settings(), options or Options()
    sources = open_sources(paths, format=format)
    require_threads(sources, split)
    if settings.uses_rules:
        require_model()
    classifier = Classifier.load(settings.classifier) if settings.uses_classifier else None
    with threads_corpus(sources, Path(output), options, split) as (job, draft, shards):
        job = job.within(shards, settings, classifier and classifier.weights.rows())
        _add_personas(job, draft, shards, settings, classifier)
    if not draft.info["personas"]["authors"]:
        print(
            "No persona was found: the data names no authors, has no training thread (see --split), "
            "or has no sentence that passes.",
            file=sys.stderr,
        )
    return draft.info


def _add_personas(
    job: Job, draft: Draft, shards: list[Path], settings: Settings, classifier: Classifier | None
) -> None:
    spools = [Spool.of(*done) for done in job.run("mining", partial(_spool, settings, classifier), shards)]
    choose = partial(_choose, settings.max_sentences)
    parts = [done.path for done in job.run("choosing", choose, partitions(job, "sorting", spools))]
    chosen: Iterator[pl.DataFrame] = (pl.read_parquet(part, glob=False) for part in parts)
    if settings.strategy == "random-from-dataset" and parts:
        chosen = map(partial(from_anyone, pool=_pool(parts)), chosen)
    unused = ("classifier",) if classifier else ("classifier", "threshold")
    record = {name: value for name, value in asdict(settings).items() if name not in unused}
    draft.info["personas"] = record | write_personas(draft, (part[list(PERSONA_SCHEMA)] for part in chosen))


def _spool(settings: Settings, classifier: Classifier | None, shard: Path, path: Path) -> list[int]:
    found = candidates(pl.read_parquet(shard, glob=False), settings, classifier)
    # A pseudonym is a hash already, and as the key it leaves the personas sorted by author.
    return write_spool(
        found.with_columns(key=pl.col("author").str.to_integer(base=16, dtype=pl.UInt64)), path
    )


def _choose(most: int, partition: Partition, path: Path) -> None:
    best_of_each_author(partition.read().drop("key"), most).write_parquet(path)


def _pool(parts: list[Path]) -> pl.DataFrame:
    # Drawn anew, since an author's low draws are the ones that were chosen.
    order = [pl.col("draw") % 2**32, pl.col("draw"), pl.col("thread")]
    return (
        pl.scan_parquet(parts, glob=False).bottom_k(_POOL, by=order).sort(order).collect(engine="streaming")
    )

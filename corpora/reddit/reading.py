"""The first stage: posts and comments, screened and spooled by thread; and a count of those dropped."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from corpora.artifacts import Artifact
from corpora.errors import InputError
from corpora.job import Done, Job
from corpora.reddit.files import read_blocks
from corpora.reddit.masks import masked_file_name
from corpora.reddit.records import Block, parse
from corpora.reddit.screening import Screen
from corpora.reddit.threads import COLUMNS, with_thread_key
from corpora.shuffle import Spool, write_spool
from corpora.source import Source
from corpora.store import shard_paths

_PLACES_SHOWN = 20


@dataclass
class Tally:
    read: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    corrupt_at: list[str] = field(default_factory=list)
    spools: list[Spool] = field(default_factory=list)

    def add(self, name: str, parts: Iterable[Done]) -> None:
        read, corrupt = self.read, self.dropped["corrupt"]
        for path, result in parts:
            self.spools.append(Spool.of(path, result["sizes"]))
            self.read += result["read"]
            self.dropped.update(result["dropped"])
            self.corrupt_at += [
                f"{masked_file_name(Path(name).name)}:{line}" for line in result["corrupt_at"]
            ]
            del self.corrupt_at[_PLACES_SHOWN:]
        if self.read - read == self.dropped["corrupt"] - corrupt > 0:
            raise InputError(
                f"{name} holds no readable post or comment. A comment needs id, link_id (or post_id), "
                "parent_id and body; a post needs id and title."
            )


def read_source(job: Job, source: Source | Artifact, screen: Screen) -> Iterator[Done]:
    """Each source resumes on its own, so replacing one damaged dump loses no work on the others."""
    if isinstance(source, Artifact):
        return job.within(source.checksum).run("reading", partial(_spool_shard, screen), shard_paths(source))
    status = source.path.stat()
    job = job.within(source.path.resolve(), status.st_size, status.st_mtime_ns)
    stage = f"reading {masked_file_name(source.path.name)[:60]}"
    return job.run(stage, partial(spool_block, screen), read_blocks(source))


def spool_block(screen: Screen, block: Block, path: Path) -> dict[str, Any]:
    records, corrupt = parse(block)
    return _spool(screen.apply(records).with_columns(split=pl.lit(None, pl.String)), corrupt, path)


def _spool_shard(screen: Screen, shard: Path, path: Path) -> dict[str, Any]:
    rows = pl.read_parquet(shard, columns=list(COLUMNS), glob=False)
    return _spool(rows.with_columns(reason=pl.when(screen.is_denied(rows)).then(pl.lit("denied"))), [], path)


def _spool(rows: pl.DataFrame, corrupt: list[int], path: Path) -> dict[str, Any]:
    return {
        "sizes": write_spool(with_thread_key(rows.filter(pl.col("reason").is_null())), path),
        "read": len(rows) + len(corrupt),
        "dropped": dict(rows["reason"].drop_nulls().value_counts().rows(), corrupt=len(corrupt)),
        "corrupt_at": corrupt[:_PLACES_SHOWN],
    }

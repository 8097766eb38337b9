"""Reddit files and corpora in, a corpus of whole threads out."""

import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from corpora.artifacts import MANIFEST, Artifact, open_artifact
from corpora.drafts import Draft, write_artifact
from corpora.errors import InputError
from corpora.job import Done, Job
from corpora.reddit.authors import load_key, mark
from corpora.reddit.deny import read_deny_list
from corpora.reddit.masks import masked_file_name
from corpora.reddit.reading import Tally, read_source
from corpora.reddit.screening import REASONS, Screen
from corpora.reddit.shards import commit_shards, write_shard
from corpora.reddit.threads import to_turns
from corpora.shuffle import Partition, partitions
from corpora.source import Source, file_names, source_path
from corpora.workers import open_workers

_SMALL_BYTES = 4 << 20  # starting workers would take longer than the work


@dataclass(frozen=True)
class Options:
    deny: Path | None = None
    key_file: Path | None = None
    workers: int | None = None
    ray: str | None = None


@contextmanager
def threads_corpus(
    sources: Sequence[Source | Artifact], output: Path, options: Options, split: str | None = None
) -> Iterator[tuple[Job, Draft, list[Path]]]:
    """Write a corpus. The block gets the shards, and may run more stages and add files before the commit."""
    screen = load_screen(sources, output, options, adds_names=len(sources) > 1)
    workers = options.workers or (1 if sum(map(_size, sources)) < _SMALL_BYTES else None)
    with write_artifact(output, "corpus") as draft, open_job(draft, screen, workers, options.ray) as job:
        readings = [(str(source_path(source)), read_source(job, source, screen)) for source in sources]
        shards = pair_threads(job, draft, readings, screen, split)
        draft.info["sources"] = list(map(masked_file_name, file_names(sources)))
        if isinstance(sources[0], Artifact):
            draft.info["reddit"]["key"] = sources[0].info["reddit"]["key"]
        yield job, draft, shards


def load_screen(
    sources: Sequence[Source | Artifact], output: Path, options: Options, *, adds_names: bool
) -> Screen:
    """A corpus on its own can be read by one who lacks its key."""
    key, deny = load_key(options.key_file, output), read_deny_list(options.deny)
    corpora = [source for source in sources if isinstance(source, Artifact)]
    for corpus in corpora if adds_names or deny.authors else ():
        key.check(corpus)
    denied = {mark(pseudonym) for name in deny.authors for pseudonym in key.pseudonyms(name)}
    if (output / MANIFEST).exists():  # building a corpus again must not bring its erased authors back
        corpora.append(open_artifact(output, only=[]))
    erased = {erased for corpus in corpora for erased in corpus.info.get("reddit", {}).get("erased", ())}
    return Screen(key, tuple(sorted(denied)), deny.subreddits, tuple(sorted(erased)))


@contextmanager
def open_job(draft: Draft, screen: Screen, workers: int | None, ray: str | None = None) -> Iterator[Job]:
    """A job that takes up an earlier run's work, unless that was screened in another way."""
    with open_workers(workers, ray) as pool:
        job = Job(draft.resume_folder.resolve(), pool).within(screen.identity)
        for other in set(job.folder.parent.glob("*")) - {job.folder}:
            shutil.rmtree(other)
        if job.folder.exists():
            print("Resuming from the parts that were finished.", file=sys.stderr)
        try:
            yield job
        except InputError:
            if len(list(islice(job.folder.rglob("[0-9]*.json"), 2))) < 2:  # too little to be worth resuming
                shutil.rmtree(job.folder, ignore_errors=True)
            raise


def pair_threads(
    job: Job, draft: Draft, readings: Iterable[tuple[str, Iterable[Done]]], screen: Screen, split: str | None
) -> list[Path]:
    """From each source's name and spools, put shards in `draft`. Returns them as workers find them."""
    tally = Tally()
    for name, parts in readings:
        tally.add(name, parts)
    job = job.within([spool.path for spool in tally.spools], split)
    shards = list(job.run("pairing", partial(_pair, split), partitions(job, "sorting", tally.spools)))
    if not shards:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in tally.dropped.items() if count)
        raise InputError(f"No post or comment is left ({reasons or 'none was found'}). Give other data.")
    commit_shards(draft, shards)
    tally.dropped["duplicate"] = tally.read - tally.dropped.total() - draft.info["turns"]
    draft.info["persona_variant"] = None
    draft.info["reddit"] = {
        "read": tally.read,
        "dropped": {reason: tally.dropped[reason] for reason in REASONS},
        "corrupt_at": tally.corrupt_at,
        "key": screen.key.fingerprint,
        "erased": list(screen.erased_authors),
    }
    return [shard.path for shard in shards]


def _pair(split: str | None, partition: Partition, path: Path) -> dict[str, Any]:
    return write_shard(to_turns(partition.read(), split), path)


def _size(source: Source | Artifact) -> int:
    return source.size if isinstance(source, Artifact) else source.path.stat().st_size

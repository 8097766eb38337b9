"""Takes an author out of a corpus: their turns, their persona, and their sentences in others'."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow.parquet as pq

from corpora.artifacts import Artifact, open_artifact
from corpora.drafts import Draft, write_artifact
from corpora.errors import InputError
from corpora.job import Done
from corpora.personas import PERSONAS, write_personas
from corpora.progress import progress
from corpora.reddit.authors import is_pseudonym, load_key, mark
from corpora.reddit.deny import parse_name
from corpora.reddit.shards import commit_shards, count_shard, write_shard
from corpora.schema import SCHEMA
from corpora.sentences import to_sentences
from corpora.store import read_shard, shard_paths


def erase(folder: str | Path, author: str, key_file: Path | None = None) -> dict[str, int]:
    """`author` is a user name or an id. Returns how many turns and persona sentences went."""
    _open(folder, only=[])  # before a wrong path is made a folder
    with write_artifact(folder, "corpus") as draft:
        corpus = _open(folder)
        pseudonyms = _pseudonyms(corpus, author, key_file)
        draft.info.update(corpus.info)
        gone = _copy_shards(corpus, draft, pseudonyms)
        if gone.is_empty():
            raise InputError(
                f"{folder} holds nothing by {author!r}. Check the name, and the key if it is an id."
            )
        erased = sorted({*corpus.info["reddit"]["erased"], *map(mark, gone["speaker"].unique())})
        draft.info["reddit"] = corpus.info["reddit"] | {"erased": erased}
        sentences = 0
        if PERSONAS in corpus.files:
            counts = write_personas(draft, _other_personas(corpus, gone))
            draft.info["personas"] = corpus.info["personas"] | counts
            sentences = corpus.info["personas"]["sentences"] - counts["sentences"]
    return {"turns": len(gone), "persona_sentences": sentences}


def _open(folder: str | Path, **options: Any) -> Artifact:
    corpus = open_artifact(folder, "corpus", **options)
    if "reddit" not in corpus.info:
        raise InputError(f"{folder} has no authors. Give a corpus of Reddit data.")
    return corpus


def _pseudonyms(corpus: Artifact, author: str, key_file: Path | None) -> list[str]:
    parsed = parse_name(author)
    if not parsed or parsed[0] == "r":
        raise InputError(f"{author!r} is not a user name or an author id.")
    key = load_key(key_file, corpus.folder)
    if not is_pseudonym(parsed[1]):
        key.check(corpus)
    return sorted(key.pseudonyms(parsed[1]))


def _copy_shards(corpus: Artifact, draft: Draft, pseudonyms: list[str]) -> pl.DataFrame:
    """Returns the turns that were left out. Replies to those become opening turns."""
    is_theirs = pl.col("speaker").is_in(pseudonyms).fill_null(False)
    shards, gone = [], [SCHEMA.to_frame()]
    for path in progress("Erasing", shard_paths(corpus), unit="shards"):
        turns = read_shard(corpus, path, personas=False)
        gone.append(turns.filter(is_theirs))
        if gone[-1].is_empty():
            shards.append(Done(path, count_shard(turns)))
        elif len(kept := turns.filter(~is_theirs)):
            is_orphan = pl.col("reply_to").is_in(gone[-1]["post"].implode())
            kept = kept.with_columns(pl.when(~is_orphan).then(pl.col("parent", "reply_to")).name.keep())
            rewritten = draft.resume_folder / draft.folder.name / path.name
            rewritten.parent.mkdir(parents=True, exist_ok=True)
            shards.append(Done(rewritten, write_shard(kept, rewritten)))
    commit_shards(draft, shards)
    return pl.concat(gone)


def _other_personas(corpus: Artifact, gone: pl.DataFrame) -> Iterator[pl.DataFrame]:
    theirs = to_sentences(gone.select("thread", "text"))
    is_lent = corpus.info["personas"]["strategy"] == "random-from-dataset"
    with pq.ParquetFile(corpus.path(PERSONAS)) as file:
        for group in range(file.num_row_groups):
            rows = pl.DataFrame(file.read_row_group(group)).filter(
                ~pl.col("author").is_in(gone["speaker"].implode())
            )
            yield (
                rows.join(theirs, on=["thread", "sentence"], how="anti", maintain_order="left")
                if is_lent
                else rows
            )

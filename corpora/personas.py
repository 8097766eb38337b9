"""The mined personas of a corpus. They are stored once, by author, and joined to turns as those are read."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from corpora.artifacts import open_artifact
from corpora.drafts import Draft
from corpora.errors import InputError
from corpora.sentences import WORDING, to_sentences

PERSONAS = "personas.parquet"
PERSONA_SCHEMA = pl.Schema(
    {"author": pl.String(), "thread": pl.String(), "sentence": pl.String(), "score": pl.Float32()}
)


def write_personas(draft: Draft, parts: Iterable[pl.DataFrame]) -> dict[str, int]:
    """From parts that hold whole authors, in order. Returns the counts."""
    counts = {"authors": 0, "sentences": 0}
    schema = PERSONA_SCHEMA.to_frame().to_arrow().schema
    with pq.ParquetWriter(draft.path(PERSONAS), schema, compression="zstd") as writer:
        for part in parts:
            writer.write_table(part.to_arrow(), row_group_size=max(1, len(part)))
            counts["authors"] += part["author"].n_unique()
            counts["sentences"] += len(part)
    return counts


def sentences_of(personas: Path, authors: pl.Series) -> pl.DataFrame:
    wanted = pl.col("author").is_in(authors.drop_nulls().unique().implode())
    return pl.scan_parquet(personas, glob=False).filter(wanted).collect(engine="streaming")


def with_personas(turns: pl.DataFrame, sentences: pl.DataFrame) -> pl.DataFrame:
    """Give each reply its speaker's persona, less any sentence that anyone says in the reply's own thread."""
    said = to_sentences(turns.select("thread", "text")).select("thread", WORDING)
    personas = (
        turns.filter(pl.col("parent").is_not_null())
        .select("thread", "speaker")
        .unique()
        .join(
            sentences.select("sentence", WORDING, speaker="author", origin="thread"),
            on="speaker",
            maintain_order="right",
        )
        .filter(pl.col("origin") != pl.col("thread"))
        .join(said, on=["thread", "wording"], how="anti", maintain_order="left")
        .group_by("thread", "speaker")
        .agg(mined="sentence")
    )
    return (
        turns.join(personas, on=["thread", "speaker"], how="left", maintain_order="left")
        .with_columns(persona=pl.when(pl.col("parent").is_not_null()).then("mined"))
        .drop("mined")
    )


def read_persona(corpus: str | Path, author: str) -> list[str]:
    """The sentences of one author, best first. `author` is an id from the corpus's personas."""
    found = sentences_of(_personas_file(corpus), pl.Series([author.strip().lower()]))
    if found.is_empty():
        raise InputError(
            f"{corpus} has no persona for {author!r}. Give an author id, not a user name: "
            f"`retriever personas {corpus}` lists some."
        )
    return found["sentence"].to_list()


def fullest_personas(corpus: str | Path, count: int) -> dict[str, list[str]]:
    path = _personas_file(corpus)
    sizes = pl.scan_parquet(path, glob=False).group_by("author").agg(pl.len(), pl.col("score").sum())
    authors = (
        sizes.sort("len", "score", "author", descending=True)
        .head(count)
        .collect(engine="streaming")["author"]
    )
    found = dict(sentences_of(path, authors).group_by("author").agg("sentence").rows())
    return {author: found[author] for author in authors}


def _personas_file(corpus: str | Path) -> Path:
    folder = Path(corpus).parent if Path(corpus).name == PERSONAS else corpus
    artifact = open_artifact(folder, "corpus", only=[PERSONAS])
    if PERSONAS not in artifact.files:
        raise InputError(f"{corpus} has no personas. Give a folder made by `retriever mine`.")
    return artifact.path(PERSONAS)

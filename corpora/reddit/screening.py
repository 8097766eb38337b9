"""Decides which posts and comments are kept, and in what words. Nothing is stored before it has been here."""

from dataclasses import dataclass

import polars as pl

from corpora.reddit.authors import Key, mark
from corpora.reddit.markdown import spoken_text
from corpora.reddit.masks import masked

REASONS = ("corrupt", "denied", "deleted", "removed", "bot", "empty", "duplicate")

_DELETED = r"(?i)^\s*\\?\[deleted(?: by user)?\\?\]\s*$"
_REMOVED = r"(?i)^\s*\\?\[ ?removed(?: by [^\]]{1,100})?\\?\]\s*$"
_BOT_NAME = r"(?i)bot[0-9_-]*$|^bot[_-]|^automoderator$|^totesmessenger$|^autotldr$|-modteam$"
_PERSON_NAME = r"(?i)(?:robot|talbot|abbot|cabot|chabot|(?:not|aint)[_-]?a[_-]?bot)[0-9_-]*$"
_BOT_SIGNATURE = (
    r"(?im)(?:^|[.!|(] ?|oop,? )I(?:['’]m| am) (?:just )?a bot(?:$|[,.!)]| [|*-]| that| which| and this)"
    r"|this action was performed automatically"
)


@dataclass(frozen=True)
class Screen:
    key: Key
    denied_authors: tuple[str, ...]  # their marks
    denied_subreddits: tuple[str, ...]
    erased_authors: tuple[str, ...]

    def apply(self, records: pl.DataFrame) -> pl.DataFrame:
        """From what `records.parse` gives: `speaker`, `text`, and the `reason` why a row is dropped."""
        author, body, text = pl.col("author"), pl.col("body"), pl.col("text")
        names = [name for name in records["author"].drop_nulls().unique() if name not in ("", "[deleted]")]
        is_comment = pl.col("title").is_null()
        is_deleted, is_removed = body.str.contains(_DELETED), body.str.contains(_REMOVED)
        is_bot = author.str.contains(_BOT_NAME) & ~author.str.contains(_PERSON_NAME)
        # A post whose text is gone keeps its title, which is still what its comments answer.
        bodies = records.select(pl.when(is_deleted | is_removed).then(pl.lit("")).otherwise(body)).to_series()
        titles = spoken_text(records["title"].str.replace(r"^\s*>+", ""))
        title = pl.when(~titles.str.contains(_DELETED) & ~titles.str.contains(_REMOVED)).then(titles)
        said = records.select(pl.concat_str(title, spoken_text(bodies), separator="\n", ignore_nulls=True))
        pseudonyms = {name: self.key.pseudonym(name) for name in names}
        rows = records.with_columns(
            speaker=author.replace_strict(pseudonyms, default=None, return_dtype=pl.String),
            text=masked(said.to_series().str.strip_chars()),
        )
        return rows.select(
            *("post", "reply_to", "thread", "speaker", "text"),
            pl.col("forum").str.replace(r"^u_.*", "u_[user]"),  # a user's own page
            reason=pl.when(self.is_denied(rows))
            .then(pl.lit("denied"))
            .when(is_deleted & (text == ""))
            .then(pl.lit("deleted"))
            .when(is_removed & (text == ""))
            .then(pl.lit("removed"))
            .when(is_bot | (is_comment & text.str.contains(_BOT_SIGNATURE)))
            .then(pl.lit("bot"))
            .when(text == "")
            .then(pl.lit("empty")),
        )

    def is_denied(self, rows: pl.DataFrame) -> pl.Series:
        marks = {*self.denied_authors, *self.erased_authors}
        speakers = (
            [name for name in rows["speaker"].drop_nulls().unique() if mark(name) in marks] if marks else []
        )
        is_listed = rows["speaker"].is_in(speakers) | rows["forum"].str.to_lowercase().is_in(
            self.denied_subreddits
        )
        return is_listed.fill_null(False)

    def denies(self, kind: str, name: str) -> bool:
        """`kind` is "u" or "r"."""
        if kind == "r":
            return name in self.denied_subreddits
        return mark(self.key.pseudonym(name)) in (*self.denied_authors, *self.erased_authors)

    @property
    def identity(self) -> tuple[object, ...]:
        return self.key.fingerprint, self.denied_authors, self.denied_subreddits, self.erased_authors

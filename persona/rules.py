"""The paper's rules: 4 to 20 words or marks; "I" or "my"; a verb; and a noun, pronoun or adjective.

"I" and "my" are pronouns, so the last rule holds whenever the second does. Each function takes and returns
rows with a `sentence`.
"""

from functools import cache

import polars as pl

from persona.settings import DATA
from persona.tagger import VERB_TAGS, tagged

FEWEST_TOKENS, MOST_TOKENS = 4, 20
VERB_SIGNS = DATA / "verb_signs.txt"
_MOST_BYTES = 300

# Cuts text where spaCy's tokeniser does, or into as many pieces: "don't" is "don" and "'t".
_TOKEN = (
    r"[0-9]+(?:[.,:/][0-9]+)+\w*|(?:[a-z]\.){2,}|(?:mrs?|ms|dr|prof|vs|ph\.d)\.|\w+(?:[.&]\w+)*"
    r"|'(?:s|m|re|ve|ll|d|t)(?-u:\b)|\.{2,}|-{2,}|[:;]'?-?[()/dp]|\S"
)
_FUSED = {word: f"{word[:cut]} {word[cut:]}" for cut, words in {
    1: "im ive id", 2: "cant dont wont isnt", 3: "cannot gonna gotta didnt wasnt", 4: "thats doesnt havent",
}.items() for word in words.split()}  # fmt: skip

_sentence = pl.col("sentence")
TOKENS = (
    _sentence.str.to_lowercase()
    .str.replace_all("’", "'", literal=True)
    .pipe(lambda text: " " + text + " ")
    .str.replace_many({f" {word} ": f" {parts} " for word, parts in _FUSED.items()})
    .str.extract_all(_TOKEN)
    .alias("tokens")
)


def with_length(sentences: pl.DataFrame) -> pl.DataFrame:
    """Those of the right length, with their `tokens`."""
    may_fit = (_sentence.str.len_bytes() <= _MOST_BYTES) & (
        _sentence.str.count_matches(" ", literal=True) < MOST_TOKENS
    )
    fits = pl.col("tokens").list.len().is_between(FEWEST_TOKENS, MOST_TOKENS)
    return sentences.filter(may_fit).with_columns(TOKENS).filter(fits)


def in_first_person(sentences: pl.DataFrame) -> pl.DataFrame:
    """Those of the right length that say "I" or "my", with their `tokens`."""
    fitting = with_length(sentences.filter(_sentence.str.contains(r"(?i-u)\b(?:i|im|ive|id|my)\b")))
    return fitting.filter(pl.col("tokens").list.contains("i") | pl.col("tokens").list.contains("my"))


def with_verb(sentences: pl.DataFrame) -> pl.DataFrame:
    """Of rows with `tokens`. The tagger sees only those that hold no sure sign of a verb."""
    spaced = " " + pl.col("tokens").list.join(" ") + " "
    has_verb = sentences.select(spaced.str.contains_any(_verb_signs())).to_series()
    unsettled = (~has_verb).arg_true()
    if len(unsettled):
        documents = tagged(sentences["sentence"][unsettled])
        has_verb.scatter(unsettled, [any(word.pos_ in VERB_TAGS for word in doc) for doc in documents])
    return sentences.filter(has_verb)


def passing(sentences: pl.DataFrame) -> pl.DataFrame:
    return with_verb(in_first_person(sentences))


@cache
def _verb_signs() -> list[str]:
    return [f" {sign} " for sign in VERB_SIGNS.read_text(encoding="utf-8").splitlines()]

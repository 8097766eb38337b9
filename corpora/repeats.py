"""Whether a text says again what another has said."""

import re
from collections.abc import Sequence
from functools import lru_cache

import xxhash

from corpora.languages import UNIT

MOST_CHARACTERS = 2000  # of one text that are read; bounds the work on an endless one
_WORD = re.compile(UNIT)
_SHARED = 0.8


def wording(text: str) -> tuple[str, ...]:
    """A text without its case, spacing and punctuation, unless that is all it has."""
    text = text.casefold()
    return tuple(_WORD.findall(text.replace("'", "").replace("’", "")) or text.split())


def is_within(name: str, text: str) -> bool:
    """Whether the text has the name's words, one after the other."""
    inner, outer = (" ".join(_WORD.findall(own.casefold())) for own in (name, text))
    return bool(inner) and f" {inner} " in f" {outer} "


def wording_key(text: str) -> str:
    return xxhash.xxh3_64_hexdigest(" ".join(wording(text)).encode())


@lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[str]:
    return frozenset(wording(text))


class Said:
    def __init__(self, history: Sequence[str]) -> None:
        self._turns = [_words(turn[:MOST_CHARACTERS]) for turn in history]

    def __contains__(self, reply: str) -> bool:
        return nearly_same(_words(reply[:MOST_CHARACTERS]), self._turns)


def nearly_same(words: frozenset[str], others: Sequence[frozenset[str]]) -> bool:
    """True if `words` and any of `others` have more than four fifths of their words in common."""
    least, most = _SHARED * len(words), len(words) / _SHARED
    for other in others:
        if least <= len(other) <= most:  # rules out most without comparing them
            shared = len(words & other)
            if shared > _SHARED * (len(words) + len(other) - shared):
                return True
    return False

"""Whether a reply says again what either speaker has said."""

import re
from collections.abc import Sequence
from functools import lru_cache

from retriever.models.tokenizer import MOST_CHARACTERS

_WORD = re.compile(r"\w+")
_NO_APOSTROPHES = str.maketrans("", "", "'’")
_SHARED = 0.8


def wording(text: str) -> tuple[str, ...]:
    """A text without its case, spacing and punctuation, unless that is all it has."""
    text = text.casefold()
    return tuple(_WORD.findall(text.translate(_NO_APOSTROPHES)) or text.split())


@lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[str]:
    return frozenset(wording(text))


class Said:
    def __init__(self, history: Sequence[str]) -> None:
        self._turns = [_words(turn[:MOST_CHARACTERS]) for turn in history]

    def __contains__(self, reply: str) -> bool:
        """True if it and some turn have more than four fifths of their words in common."""
        words = _words(reply[:MOST_CHARACTERS])
        for turn in self._turns:
            shared = len(words & turn)
            if shared > _SHARED * (len(words) + len(turn) - shared):
                return True
        return False

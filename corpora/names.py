"""Names and values that people type, such as a character or a topic."""

import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

_MOST_LISTED = 20
_LONGEST_SHOWN = 60


def name_key(name: str) -> str:
    """Equal for spellings that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("’", "'").split())


def lacking(names: Iterable[str], others: Iterable[str]) -> list[str]:
    """The `names` that are not among the `others`, however they are spelt."""
    keys = set(map(name_key, others))
    return [name for name in names if name_key(name) not in keys]


def quoted(name: str) -> str:
    return repr(name[:_LONGEST_SHOWN])


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(quoted, names[:_MOST_LISTED])) + (", ..." if len(names) > _MOST_LISTED else "")


def choices(wrong: str, names: Sequence[str]) -> str:
    """The remedy for a name that is not among `names`."""
    keys = {name_key(name[:_LONGEST_SHOWN]): name for name in names}
    if close := get_close_matches(name_key(wrong[:_LONGEST_SHOWN]), keys, n=1, cutoff=0.75):
        return f"Did you mean {quoted(keys[close[0]])}?"
    return f"Choose from {listed(names)}." if names else "It has none."

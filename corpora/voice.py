"""Personas written to someone ("You are a nurse") turned into what that person would say ("I am a nurse")."""

import re
from collections import Counter
from collections.abc import Sequence

_PRONOUN = re.compile(r"\b(?:(?P<second>you|your|yours|yourself)|i|me|my|myself)\b", re.IGNORECASE)
_SWAPS = {
    "you are": "I am",
    "you aren't": "I'm not",
    "you were": "I was",
    "you weren't": "I wasn't",
    "you're": "I'm",
    "you've": "I've",
    "you'll": "I'll",
    "you'd": "I'd",
    "your": "my",
    "yours": "mine",
    "yourself": "myself",
}
_SWAPS |= {first.lower(): second for second, first in _SWAPS.items() if first != "mine"}
_SWAPS |= {"i": "you", "me": "you"}
_SWAPPED = re.compile(rf"\b(?:{'|'.join(sorted([*_SWAPS, 'you'], key=len, reverse=True))})\b", re.IGNORECASE)
# A bare "you" is an object after these words, or before those that no subject is followed by.
_BEFORE_OBJECT = re.compile(
    r"\b(?:about|against|at|around|by|for|from|near|of|on|to|with|without|"
    r"(?:ask|call|give|help|let|make|tell)s?|gave|made|taught|told)\s+$",
    re.IGNORECASE,
)
_AFTER_OBJECT = re.compile(
    r"\s*(?:[.!?;:]|$)|\s+(?:an?|and|as|at|because|but|for|from|in|on|or|the|to|when|with)\b", re.IGNORECASE
)
_LONGEST_CUE = 16


def first_person(sentences: Sequence[str]) -> list[str]:
    """A persona that mostly speaks as "I" stays as it is, "You can call me Ann" included."""
    addresses = [found and bool(found["second"]) for found in map(_PRONOUN.search, sentences)]
    counts = Counter(addresses)
    if counts[True] <= counts[False]:
        return list(sentences)
    return [
        _SWAPPED.sub(_swap, " ".join(sentence.replace("’", "'").split())) if is_address else sentence
        for sentence, is_address in zip(sentences, addresses, strict=True)
    ]


def _swap(found: re.Match[str]) -> str:
    text, start = found.string, found.start()
    swapped = _SWAPS.get(found[0].lower())
    if swapped is None:
        is_object = _BEFORE_OBJECT.search(text, max(0, start - _LONGEST_CUE), start)
        swapped = "me" if start and (is_object or _AFTER_OBJECT.match(text, found.end())) else "I"
    return swapped if start else swapped[0].upper() + swapped[1:]

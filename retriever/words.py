"""Text as words, spelt so that the ways people type a name compare equal."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from math import log
from typing import NamedTuple

import Stemmer
from tokenizers import Tokenizer

from corpora.repeats import MOST_CHARACTERS

_WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+(?:['’][^\W_]+|[\u0300-\u036f]+[^\W_]*)*|&")
_SPELLED = "two three four five six seven eight nine ten eleven twelve"
NUMBER_WORDS = {word: number for number, word in enumerate(_SPELLED.split(), 2)}
_SAME = {word: str(number) for word, number in NUMBER_WORDS.items()}
_SAME |= {"ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8", "&": "and", "volume": "vol"}
_SAME |= {"dr": "doctor", "versus": "vs"}
_FUNCTION = """a about after again all also am an and another any anyone anything are as at be because been
before being both but by can cant could did didnt do does doesnt dont else even ever for from get go got had
has hasnt have havent he hello her here hers hey hi him his how i id if ill im in into is isnt it its ive just
know let lets like may maybe me might mine more most much must my need no not nothing now of off oh ok okay on
once one ones only or other our out over please really same she should so some someone something such than
thank thanks that thats the their them then there theres these they think this those though to too up us very
want was wasnt we well were what whats when where which who whos why will with without wont would yeah yes yet
you youd youll your youre yours youve"""
_PARTICLES = "的了是吗呢吧啊呀哦嗯我你您他她它们这那个些很也就在有和都还不没什么想要给请吧"
FUNCTION_WORDS = frozenset((*_FUNCTION.split(), *_PARTICLES))

_STEMMER = Stemmer.Stemmer("english", 0)


class Word(NamedTuple):
    form: str
    start: int
    end: int


@lru_cache(maxsize=1 << 16)
def form_of(word: str) -> str:
    plain = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", word).casefold())) or word
    return _SAME.get(plain, plain)


def forms_in(text: str) -> list[str]:
    return list(map(form_of, _WORD.findall(text)))


@lru_cache(maxsize=4096)
def forms_of(text: str) -> tuple[str, ...]:
    """Of the start of a text that comes up again and again."""
    return tuple(forms_in(text[:MOST_CHARACTERS]))


def words_in(text: str) -> list[Word]:
    return [Word(form_of(match[0]), *match.span()) for match in _WORD.finditer(text)]


@lru_cache(maxsize=1 << 16)
def stem(form: str) -> str:
    return str(_STEMMER.stemWord(form))


@lru_cache(maxsize=4096)
def stems_in(text: str) -> tuple[str, ...]:
    """For texts that come up again and again, such as cells and templates."""
    return tuple(map(stem, forms_of(text)))


def content_stems(forms: Iterable[str]) -> list[str]:
    return [stem(form) for form in forms if form not in FUNCTION_WORDS]


def one_edit_away(form: str) -> set[str]:
    letters = "abcdefghijklmnopqrstuvwxyz"
    edits = set()
    for at in range(len(form) + 1):
        head, tail = form[:at], form[at:]
        edits |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        edits.update(head + letter + rest for rest in (tail, tail[1:]) for letter in letters)
    return edits - {form}


class Rarity:
    """How unusual a word is, from its place in an encoder's vocabulary, which is in order of frequency."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._pieces = lru_cache(maxsize=1 << 14)(
            lambda form: tokenizer.encode(form, add_special_tokens=False).ids
        )
        self._first = min(self._pieces("the"), default=0)

    def of(self, form: str) -> float:
        """About 2 for "it", 8 for "comedy", and more than 10 for a word that the vocabulary lacks."""
        return sum(log(abs(piece - self._first) + 2) for piece in self._pieces(form))

    def is_listed(self, form: str) -> bool:
        return len(self._pieces(form)) == 1

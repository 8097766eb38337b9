"""Text as the units that facts are made of: words, Chinese characters and whole numbers."""

import re
from calendar import month_name
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from corpora.languages import HAN, has_chinese
from corpora.repeats import MOST_CHARACTERS
from retriever.words import FUNCTION_WORDS, Word, form_of, stem

_DIGITS = r"\d{1,3}(?:,\d{3})+(?!\d)|\d+"
_UNIT = re.compile(
    rf"(?P<number>(?:(?<![\w)])-)?(?:{_DIGITS})(?:\.\d+)?)(?:(?:st|nd|rd|th)\b)?"
    r"|(?<![十百千万几])(?P<numeral>[二两三四五六七八九]?十[一二三四五六七八九]?|[二两三四五六七八九])"
    r"(?=[次届岁元块点度米年月日号]|分(?<!十分))"
    rf"|[{HAN}]|[^\W\d_{HAN}]+"
)
MONTHS = {name: str(number) for number, name in enumerate(month_name) if name}
_NUMERALS = {numeral: number for number, numeral in enumerate("一二三四五六七八九", 1)} | {"两": 2}
_EMPTY = frozenset((*map(stem, FUNCTION_WORDS), *"s t m d ll re ve".split()))
_ASKS = re.compile(
    r"[?？]|[吗么呢]\W*$|什么|多少|哪|谁|几[点号岁]|怎么样|告诉我|介绍"
    r"|(?:^|[.!,] )(?:what|who|where|when|which|how|is|are|does|do you|can you|tell me)\b(?![^.?]*!)",
    re.IGNORECASE,
)


class Units(NamedTuple):
    words: tuple[Word, ...]
    spelt: str  # their forms, each between spaces, so that `in` finds one text within another
    content: frozenset[str]  # the words that tell something; of Chinese, pairs of characters too

    def __contains__(self, name: object) -> bool:
        assert isinstance(name, str)
        return bool((own := units_of(name)).words) and own.spelt in self.spelt


@lru_cache(maxsize=1 << 14)
def units_of(text: str) -> Units:
    text = text[:MOST_CHARACTERS]
    words = tuple(Word(_form(match), *match.span()) for match in _UNIT.finditer(text))
    forms = [word.form for word in words]
    content = {form for form in forms if form not in _EMPTY}
    if has_chinese(text):
        content |= {a + b for a, b in pairwise(forms) if {a, b} <= content and has_chinese(a)}
    return Units(words, f" {' '.join(forms)} ", frozenset(content))


def joined(texts: Sequence[Units]) -> Units:
    """To look for names in, as in any one of them."""
    return Units((), "|".join(own.spelt for own in texts), frozenset().union(*(own.content for own in texts)))


def share_in(part: str, whole: frozenset[str]) -> float:
    """How much of a text's content is in `whole`."""
    content = units_of(part).content
    return len(content & whole) / len(content) if content else 0.0


def is_number(form: str) -> bool:
    return form[-1].isdigit()


@lru_cache(maxsize=4096)
def skeleton(text: str) -> str:
    """Equal for texts that differ only in their numbers and spelling, such as two dates."""
    return " ".join("#" if is_number(word.form) else word.form for word in units_of(text).words)


def is_question(text: str) -> bool:
    return bool(_ASKS.search(text[:MOST_CHARACTERS]))


def _form(match: re.Match[str]) -> str:
    if number := match["number"]:
        whole, _, fraction = number.replace(",", "").partition(".")
        return f"{whole.lstrip('0') or 0}.{fraction.rstrip('0')}".removesuffix(".")
    if numeral := match["numeral"]:
        tens, ten, ones = numeral.rpartition("十")
        return str(10 * bool(ten) * _NUMERALS.get(tens, 1) + _NUMERALS.get(ones, 0))
    is_month = match[0] in MONTHS and (match[0] != "May" or match.string[match.end() :][1:2].isdigit())
    return MONTHS[match[0]] if is_month else stem(form_of(match[0]))

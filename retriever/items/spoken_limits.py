"""Ranges as people type them: "under $10", "300 pages at most", "from the 1920s", "something cheaper"."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from corpora.catalog.cells import number_in
from corpora.catalog.item import Item
from retriever.items.keys import YEAR, year_of
from retriever.items.limits import Limit
from retriever.items.words import FUNCTION_WORDS, forms_in, stem


class _Measure(NamedTuple):
    columns: str  # words in the name of its column
    units: str
    less: str
    more: str


_PRICE = _Measure(
    "price cost rrp msrp usd eur gbp",
    "$ £ € ¥ ₹ dollar dollars buck bucks pound pounds quid euro euros usd eur gbp",
    "cheaper|less expensive|too (?:expensive|pricey|dear)",
    "pricier|more expensive",
)
_LENGTH = _Measure("pages length duration runtime minutes hours", "", "shorter|too long", "longer|too short")
_TIME = _Measure(
    "year published released release date vintage",
    "",
    "older|too (?:new|recent)",
    "newer|more recent|too old",
)

_AMOUNT = (
    r"(?P<{0}sign>[$£€¥₹]\s?)?(?<![\d.,])(?P<{0}number>\d{{1,12}}(?:[.,]\d{{1,12}}){{0,4}})(?P<{0}k>k\b)?"
    r"(?:[\s-]?(?P<{0}unit>[$£€]|[^\W\d]+))??"
)
_ONE, _OTHER = _AMOUNT.format(""), _AMOUNT.format("other_")
_END = r"(?![\w]|[.,]\d)"
_BEFORE = {
    "<=": r"at most|up to|max(?:imum)?(?: of)?|within|budget(?: is| of|'s)?|only (?:have|got|spend)|<=",
    ">=": r"at least|min(?:imum)?(?: of)?|since|>=",
    "<": r"under|below|(?:less|fewer|cheaper|shorter|older|earlier|lower) than|before|pre-?|<",
    ">": r"over|above|(?:more|longer|newer|later|higher|greater) than|after|post-?|>",
}
_AFTER = {
    "<=": r"at (?:the )?most|max(?:imum)?|tops|budget"
    r"|(?:or|and) (?:less|fewer|under|below|earlier|older|before)",
    ">=": r"at least|min(?:imum)?|plus|onwards?|(?:or|and) (?:more|over|above|later|newer|up|longer|after)",
}
_OPPOSITE = {"<": ">=", ">": "<=", "<=": "<=", ">=": ">="}
_WHOLE = _ONE.removesuffix("?")  # takes the unit if there is one
_RANGE = re.compile(
    rf"(?:between\s+|from\s+)?{_ONE}\s*(?:-|–|\bto\b|\band\b)\s*{_OTHER.removesuffix('?')}{_END}"
)
_BOUNDS = [
    (test, re.compile(rf"(?<!\w)(?:{words})\s*(?:about |around |a )?{_WHOLE}{_END}"))
    for test, words in _BEFORE.items()
]
_BOUNDS += [(test, re.compile(rf"(?<![\w.,]){_ONE},?\s+(?:{words})\b")) for test, words in _AFTER.items()]
_DECADE = re.compile(r"\b(1[4-9]|20)?(\d)0'?s\b")
_CENTURY = re.compile(r"\b(1[4-9]|2[01])(?:th|st)[ -]century")
_DENIED = re.compile(r"\b(?:no|not|nothing|never|dont|cant|wont|cannot)\b(?: (?!but|and)\w+){0,4} ?$")
_AN_AGE = re.compile(
    r"\b(?:kids?|child|children|boys?|girls?|ages?|aged|someone|people|readers?|im|am|is|set in(?: the)?)$"
)


def spoken_limits(text: str, columns: Sequence[str], offered: Item | None) -> tuple[list[Limit], str]:
    """The limits on the numeric `columns`, and the text without them. "Cheaper" compares with `offered`."""
    limits: list[Limit] = []
    rest = text.lower()
    for pattern in (
        (_RANGE, *(pattern for _, pattern in _BOUNDS), _DECADE, _CENTURY) if re.search(r"\d", rest) else ()
    ):
        for match in list(pattern.finditer(rest)):
            lead = " ".join(forms_in(re.split(r"[.,;!?]\s", rest[: match.start()])[-1]))
            if found := list(_limits(pattern, match, lead, columns)):
                limits += found
                rest = rest[: match.start()] + " " * len(match[0]) + rest[match.end() :]
    for measure in (_PRICE, _LENGTH, _TIME) if offered else ():
        column = _column_for(measure.columns.split(), columns)
        if offered and column and all(limit.column != column for limit in limits):
            own = number_in(offered.attributes.get(column, year_of(offered) if measure is _TIME else None))
            for test, words in (("<", measure.less), (">", measure.more)):
                if own is not None and re.search(
                    rf"(?<!no )(?<!not )(?<!is it )\b(?:{words})\b(?! (?:brother|sister))", rest
                ):
                    limits.append(Limit(column, test, own))
    return limits, " ".join(rest.split()) if limits else text


def _limits(
    pattern: re.Pattern[str], match: re.Match[str], lead: str, columns: Sequence[str]
) -> Iterator[Limit]:
    if pattern in (_DECADE, _CENTURY):
        if (column := _column_for(_TIME.columns.split(), columns)) and not re.search(
            r"\b(?:set|my|her|his)\b", lead
        ):
            first, span = (100 * int(match[1]) - 100, 100) if pattern is _CENTURY else _decade(match)
            if not _DENIED.search(lead):
                yield from (Limit(column, ">=", first), Limit(column, "<", first + span))
        return
    parts = match.groupdict()
    units = [parts.get(name) for name in ("sign", "unit", "other_sign", "other_unit")]
    column = _column_of(
        match["number"], [unit.strip() for unit in units if unit], lead, columns, pattern is _RANGE
    )
    numbers = [_number(parts, prefix) for prefix in ("", "other_") if parts.get(f"{prefix}number")]
    if not column or None in numbers:
        return
    if pattern is _RANGE:
        yield from (
            Limit(column, test, number or 0) for test, number in zip((">=", "<="), numbers, strict=True)
        )
    else:
        test = next(test for test, own in _BOUNDS if own is pattern)
        yield Limit(column, _OPPOSITE[test] if _DENIED.search(lead) else test, numbers[0] or 0)


def _number(parts: dict[str, str | None], prefix: str) -> float | None:
    number = number_in(parts[f"{prefix}number"])
    return number and number * (1000 if parts[f"{prefix}k"] else 1)


def _decade(match: re.Match[str]) -> tuple[int, int]:
    century = int(match[1] or (20 if match[2] in "01" else 19))
    return 100 * century + 10 * int(match[2]), 100 if match[2] == "0" and century < 20 else 10


def _column_of(
    number: str, units: list[str], lead: str, columns: Sequence[str], is_range: bool
) -> str | None:
    """By its unit, else by the words before it. A bare number is a year if it looks like one, or a price."""
    units = [
        unit for unit in units if unit not in FUNCTION_WORDS and unit not in ("total", "each", "ideally")
    ]
    if any(unit in ("year", "years", "yrs") for unit in units):
        return _column_for(["age"], columns)
    if named := _column_for(units, columns):
        return named
    if any(unit in _PRICE.units.split() for unit in units):
        return _column_for(_PRICE.columns.split(), columns)
    if not units and (named := _column_for(lead.split()[-3:], columns)):
        return named
    if YEAR.fullmatch(number) and not re.search(r"\b(?:set|spend|pay|costs?)\b", lead):
        return _column_for(_TIME.columns.split(), columns) or _column_for(_PRICE.columns.split(), columns)
    return None if units or is_range or _AN_AGE.search(lead) else _column_for(_PRICE.columns.split(), columns)


def _column_for(words: Sequence[str], columns: Sequence[str]) -> str | None:
    stems = [stem(word) for word in words if word not in FUNCTION_WORDS]
    return next((column for one in stems for column in columns if one in map(stem, forms_in(column))), None)

"""Ranges as people type them: "under $10", "300 pages at most", "from the 1920s", "something cheaper"."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial

from corpora.catalog.cells import number_in
from retriever.items.keys import YEAR
from retriever.items.limits import ONE_OF, Limit
from retriever.items.measures import AGE, MEASURES, PEOPLE, PRICE, TIME, column_named, conversion
from retriever.words import FUNCTION_WORDS, forms_in

Units = Mapping[str, str]  # of each numeric column; empty if unknown
Reading = Callable[[re.Match[str], str, Units], Iterator[Limit]]

_SPELLED = "one two three four five six seven eight nine ten eleven twelve"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: number for number, word in enumerate(_SPELLED.split(), 1)} | {
    "fifteen": 15,
    "an": 1,
    "a": 1,
}
_NUMBERS |= {word: 10 * number for number, word in enumerate(_TENS.split(), 2)}
_ANY_SPELLED = "|".join(word for word in _NUMBERS if word not in ("a", "an", "one"))
_IN_WORDS = re.compile(
    rf"\b({_ANY_SPELLED}|(?:an?|one)(?= (?:hour|hundred|thousand|kilo)))"
    rf"(?:[ -]({_ANY_SPELLED}|one))?( hundred| thousand)?\b"
)


def _amount(prefix: str = "") -> str:
    number = rf"(?<![\d.,])(?P<{prefix}number>\d{{1,12}}(?:[.,]\d{{1,12}}){{0,4}})(?P<{prefix}k>k\b)?"
    return rf"(?P<{prefix}sign>[$£€¥₹]\s?)?{number}(?:[\s-]?(?P<{prefix}unit>[$£€%]|[^\W\d]+))?"


_END = r"(?![\w]|[.,]\d)"
_BEFORE = {
    "<=": r"at most|up to|max(?:imum)?(?: of)?|within|budget(?: is| of|'s)?|only (?:have|got|spend)|<=",
    ">=": r"at least|min(?:imum)?(?: of)?|since|>=",
    "<": r"under|below|(?:less|fewer|cheaper|shorter|lighter|older|earlier|lower) than|before|pre-?|<",
    ">": r"over|above|(?:more|longer|heavier|newer|later|higher|greater) than|after|post-?|>",
}
_AFTER = {
    "<=": r"at (?:the )?most|max(?:imum)?|tops|budget"
    r"|(?:or|and) (?:less|fewer|under|below|lower|earlier|older)",
    ">=": r"at least|min(?:imum)|plus|onwards?"
    r"|(?:or|and) (?:more|over|above|higher|better|later|newer|up|longer)",
}
_OPPOSITE = {"<": ">=", ">": "<="}
_DENIED = re.compile(r"\b(?:no|not|nothing|never|dont|cant|wont|cannot)\b(?: (?!but|and)\w+){0,4} ?$")
_AN_AGE = re.compile(r"\b(?:kids?|child|children|boys?|girls?|ages?|aged|someone|people|readers?|im|am)$")
_A_SETTING = re.compile(r"\b(?:set|my|her|his)\b")
_A_LIFE = re.compile(  # what is said of oneself, unless a wish follows
    r"\b(?:(?:i|we|ive|weve) (?:\w+ )?(?:was|were|been|had|have|own|lived?|work|worked|moved|married)"
    r"|born|grew)\b(?!.*\b(?:looking|hoping|thinking|want\w*|need|prefer|something|anything|budget)\b)"
)
_MONEY = re.compile("|".join(map(re.escape, PRICE.units)))


def spoken_limits(text: str, units: Units) -> tuple[list[Limit], str]:
    """The limits, and the text without them."""
    limits: list[Limit] = []
    rest = _IN_WORDS.sub(_in_digits, text.lower())
    for pattern, reading in _READINGS if any(map(str.isdigit, rest)) else ():
        for match in list(pattern.finditer(rest)):
            lead = " ".join(
                forms_in(re.split(r"[.,;!?]\s", rest[max(0, match.start() - 80) : match.start()])[-1])
            )
            is_own_story = _A_LIFE.search(lead) and not _MONEY.search(match[0])
            if not is_own_story and (found := list(reading(match, lead, units))):
                limits += found
                rest = rest[: match.start()] + " " * len(match[0]) + rest[match.end() :]
    return limits, " ".join(rest.split()) if limits else text


def comparisons(words: str, units: Units) -> list[tuple[str, str]]:
    """Pairs of a column and "less", "more", "least" or "most"."""
    return [
        (column, degree)
        for measure, degree in _degrees_in(words)
        if (column := MEASURES[measure].column(list(units)))
    ]


@lru_cache(maxsize=1024)
def _degrees_in(words: str) -> list[tuple[int, str]]:
    return (
        [key for key, pattern in _DEGREES.items() if pattern.search(words)]
        if _ANY_DEGREE.search(words)
        else []
    )


def _in_digits(match: re.Match[str]) -> str:
    return str(
        (_NUMBERS[match[1]] + _NUMBERS.get(match[2], 0))
        * {" hundred": 100, " thousand": 1000}.get(match[3], 1)
    )


def _bounds(tests: tuple[str, ...], match: re.Match[str], lead: str, units: Units) -> Iterator[Limit]:
    parts = match.groupdict()
    typed = [
        unit.strip() for name in ("sign", "unit", "other_sign", "other_unit") if (unit := parts.get(name))
    ]
    typed = [
        unit for unit in typed if unit not in FUNCTION_WORDS and unit not in ("total", "each", "ideally")
    ]
    is_bare_range = len(tests) > 1 and not match[0].startswith("between")
    after = forms_in(match.string[match.end() : match.end() + 30])[:2]
    column, factor = _column_of(match["number"], typed, lead, after, units, is_bare_range)
    for test, prefix in zip(tests, ("", "other_"), strict=False):
        if column and (number := number_in(parts[f"{prefix}number"])) is not None:
            test = _OPPOSITE.get(test, test) if _DENIED.search(lead) else test
            yield Limit(column, test, number * factor * (1000 if parts[f"{prefix}k"] else 1))


def _column_of(
    number: str, typed: list[str], lead: str, after: list[str], units: Units, is_bare_range: bool
) -> tuple[str | None, float]:
    """By a name beside it, else by its unit. A bare number is a year if it looks like one, or a price."""
    columns, unit = list(units), next(iter(typed), "")
    measures = [measure for measure in MEASURES if unit in measure.units]
    if AGE in measures:
        return None, 1
    beside = [
        word
        for word in (*typed[-1:], *reversed(lead.split()[-3:]), *after[: 2 * bool(unit)])
        if word not in FUNCTION_WORDS
    ]
    choices = [
        column_named(beside, columns),
        *(measure.column(columns) for measure in MEASURES if set(beside) & set(measure.columns.split())),
    ]
    if PRICE in measures:
        choices = [column for column in choices if column and PRICE.column([column])]
    choices += [measure.column(columns) for measure in measures]
    choices += [column for column in columns if unit and units[column] and conversion(unit, units[column])]
    for column in filter(None, choices):
        if (
            factor := 1 if PRICE in measures else conversion(unit if measures else "", units[column])
        ) is not None:
            return column, factor
    if unit in ("pound", "pounds"):
        return PRICE.column(columns), 1
    if YEAR.fullmatch(number) and not measures and not re.search(r"\b(?:spend|pay)\b", lead):
        return None if _A_SETTING.search(lead) else TIME.column(columns) or PRICE.column(columns), 1
    return None if typed or is_bare_range or _AN_AGE.search(lead) else PRICE.column(columns), 1


def _period(match: re.Match[str], lead: str, units: Units) -> Iterator[Limit]:
    if (column := TIME.column(list(units))) and not _A_SETTING.search(lead) and not _DENIED.search(lead):
        if match["ordinal"]:
            first, span = 100 * int(match["ordinal"]) - 100, 100
        else:
            first = 100 * int(match["century"] or (20 if match["decade"] in "01" else 19)) + 10 * int(
                match["decade"]
            )
            span = 100 if first % 100 == 0 and first < 2000 else 10
        yield from (Limit(column, ">=", first), Limit(column, "<", first + span))


def _fitting(match: re.Match[str], lead: str, units: Units) -> Iterator[Limit]:
    """A party's size or a child's age, against a cell such as "2-4" or columns such as min_age."""
    measure, number = (AGE, match["age"]) if match["age"] else (PEOPLE, match["people"])
    for column in units:
        if measure.column([column]):
            forms = set(forms_in(column))
            is_least = forms & {"min", "minimum"} or (measure is AGE and not forms & {"max", "maximum"})
            if is_least or forms & {"max", "maximum", "sleeps", "seats"}:
                yield Limit(column, "<=" if is_least else ">=", float(number))
            else:
                yield Limit(column, ONE_OF, numbers=(float(number),))


_DEGREES = {
    (number, degree): re.compile(
        rf"(?<!no )(?<!not )\b(?:{getattr(measure, degree)})\b(?! (?:brother|sister|son|daughter))"
    )
    for number, measure in enumerate(MEASURES)
    for degree in ("less", "more", "least", "most")
}
_ANY_DEGREE = re.compile(r"(?:er|est|too|more|most|less|least|rated)\b")  # a quick first look
_RANGE = rf"(?:between\s+|from\s+)?{_amount()}?\s*(?:-|–|\bto\b|\band\b)\s*{_amount('other_')}{_END}"
_PATTERNS: list[tuple[str, Reading]] = [
    (_RANGE, partial(_bounds, (">=", "<="))),
    *(
        (rf"(?<!\w)(?:{words})\s*(?:about |around |a )?{_amount()}{_END}", partial(_bounds, (test,)))
        for test, words in _BEFORE.items()
    ),
    *(
        (rf"(?<![\w.,]){_amount()}?,?\s+(?:{words})\b", partial(_bounds, (test,)))
        for test, words in _AFTER.items()
    ),
    (
        r"\b(?:(?P<century>1[4-9]|20)?(?P<decade>\d)0'?s\b|(?P<ordinal>1[4-9]|2[01])(?:th|st)[ -]century)",
        _period,
    ),
    (
        r"\b(?:(?P<age>\d\d?)[ -]years?[ -]old|(?P<people>\d{1,3})[ -](?:players?|people|guests|of us))",
        _fitting,
    ),
]
_READINGS = [(re.compile(pattern), reading) for pattern, reading in _PATTERNS]

"""What a catalogue's cell holds: prose, a number, or one or more values."""

import json
import math
import re
import unicodedata
from functools import lru_cache
from typing import Any, NamedTuple

_MOST_WORDS = 6  # of a value; more is prose
_BETWEEN = re.compile(r"[|;,/\n]")
_NUMBER = re.compile(
    r"-?(?P<currency>[A-Z]{3}|[A-Z]{0,2}[$£€¥₹])?\s*-?(?P<digits>\d[\d.,' ]*|\.\d+)\s*(?P<unit>[^\d\s]{0,12})"
)
_GROUPED = re.compile(r"[1-9]\d{0,2}((,\d{3})+|(\.\d{3})+)")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_EXPONENT = re.compile(r"-?\d(\.\d+)?[eE][+-]\d\d?")
_SPAN = re.compile(r"([$£€]?[\d.,]+) ?(?:-|–|to) ?([$£€]?[\d.,]+ ?[^\d\s-]*)")
_MISSING = re.compile(r"|-|(?i:nan|n/a|null)|#[A-Z/0]+[!?]|#N/A")
_TRUTHS = dict.fromkeys(("yes", "y", "true"), True) | dict.fromkeys(("no", "n", "false"), False)
_LARGEST = 1e100
_DATE = re.compile(r"(\d{4})-[01]\d(?:-\d\d.*)?|\d\d?[./]\d\d?[./](\d{4})")


def cell_text(cell: Any) -> str:
    if isinstance(cell, list | tuple):
        return ", ".join(filter(None, map(cell_text, cell)))
    if isinstance(cell, str | None):
        return (cell or "").strip()
    if isinstance(cell, float) and (cell.is_integer() or not math.isfinite(cell)):
        return str(int(cell)) if cell.is_integer() else ""
    return json.dumps(cell, ensure_ascii=False, default=str).strip('"')


def values_in(cell: Any) -> list[str]:
    """The members of a list, or of a cell such as "fantasy | horror". Prose has none."""
    if isinstance(cell, list | tuple):
        return list(filter(None, map(cell_text, cell)))
    values = list(filter(None, map(str.strip, _BETWEEN.split(text := cell_text(cell)))))
    is_sentence = text.endswith((".", "!", "?")) and text.count(" ") >= _MOST_WORDS
    return [] if is_sentence or any(value.count(" ") >= _MOST_WORDS for value in values) else values


class Amount(NamedTuple):
    low: float
    high: float  # the same, unless the cell is a range
    unit: str = ""
    mark: str = ""  # the "." or "," that it has
    is_sure: bool = True  # "1.299" and "1,299" are not, and are read as in English


def number_in(cell: Any) -> float | None:
    amount = amount_in(cell)
    return amount.low if amount and amount.low == amount.high else None


def amount_in(cell: Any) -> Amount | None:
    """Of a cell such as 12.5, "$1,200", "12,50 €", "250 g" or "2-4". A date counts as its year."""
    if isinstance(cell, float | int) and not isinstance(cell, bool):
        return Amount(cell, cell) if abs(cell) < _LARGEST else None
    return _amount(text) if len(text := cell_text(cell)) <= 40 else None


@lru_cache(maxsize=1 << 14)
def _amount(text: str) -> Amount | None:
    text = unicodedata.normalize("NFKC", text)
    if date := _DATE.fullmatch(text):
        return Amount(year := float(date[1] or date[2]), year)
    if _EXPONENT.fullmatch(text):
        return Amount(float(text), float(text))
    if span := _SPAN.fullmatch(text):
        low, high = _amount(span[1]), _amount(span[2])
        return high._replace(low=low.low) if low and high and low.low <= high.high else None
    if not (match := _NUMBER.fullmatch(text)):
        return None
    digits = re.sub(r"[^\d.,]", "", match["digits"]).rstrip(".,")
    marks, is_money = (
        re.findall(r"[.,]", digits),
        bool(match["currency"] or re.fullmatch("[$£€¥₹]", match["unit"])),
    )
    is_sure = is_money or not _EITHER.fullmatch(digits)
    if not marks or (_GROUPED.fullmatch(digits) and (is_sure or marks == [","])):
        whole, fraction, mark = digits, "", "" if is_sure else ","
    elif marks.count(mark := marks[-1]) > 1:
        return None
    else:
        whole, _, fraction = digits.rpartition(mark)
    number = float(f"{'-' * ('-' in text[: match.start('digits')])}{re.sub('[.,]', '', whole)}.{fraction}0")
    return Amount(number, number, "" if is_money else match["unit"].lower().strip(".+"), mark, is_sure)


def is_blank(cell: Any) -> bool:
    """Or what a spreadsheet or a program writes for a missing value."""
    return bool(_MISSING.fullmatch(cell_text(cell)))


def truth_in(cell: Any) -> bool | None:
    return _TRUTHS.get(cell_text(cell).lower())

"""What a catalogue's cell holds: prose, a number, or one or more values."""

import json
import math
import re
from typing import Any

_MOST_WORDS = 6  # of a value; more is prose
_BETWEEN = re.compile(r"[|;,/\n]")
_NUMBER = re.compile(
    r"(-?)(?:[A-Z]{3}|[A-Z]{0,2}[$£€¥₹])?\s*(-?)(\d[\d.,' \u00a0\u202f]*|\.\d+)\s*[^\d\s]{0,12}"
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3})+|\d{1,3}(\.\d{3}){2,}")
_DATE = re.compile(r"(\d{4})-\d\d(?:-\d\d.*)?|\d\d?[./]\d\d?[./](\d{4})")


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


def number_in(cell: Any) -> float | None:
    """Of a cell such as 12.5, "$1,200", "12,50 €" or "300 pages". A date counts as its year."""
    if len(text := cell_text(cell)) > 40:
        return None
    if isinstance(cell, float | int) and not isinstance(cell, bool):
        return float(cell) if text else None
    if date := _DATE.fullmatch(text):
        return float(date[1] or date[2])
    if not (match := _NUMBER.fullmatch(text)):
        return None
    digits = re.sub(r"[^\d.,]", "", match[3]).rstrip(".,")
    if _GROUPED.fullmatch(digits) or not (marks := re.findall(r"[.,]", digits)):
        whole, fraction = digits, ""
    elif marks.count(marks[-1]) > 1:
        return None
    else:
        whole, _, fraction = digits.rpartition(marks[-1])
    return float(f"{match[1] or match[2]}{re.sub('[.,]', '', whole)}.{fraction}0")

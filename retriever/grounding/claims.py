"""The numbers and names in a text, each of which needs support."""

import re
from collections.abc import Container, Iterator

from corpora.languages import HAN, has_chinese
from corpora.repeats import MOST_CHARACTERS
from retriever.grounding.units import is_number, units_of

LONGEST_NAME = 8  # words or characters

_QUOTED = re.compile(r"[《『「“]([^《》『』「」“”]{1,100})[》』」”]")
_PLACE = re.compile(rf"(?:^|[，,那问 ])((?:(?![这那哪家个的你我他她它])[{HAN}]){{3,7}}[店馆厅锅楼坊屋院园])")
_OPENS = re.compile(r"(?:^|(?<!Mr)(?<!Mrs)(?<!Ms)(?<!Dr)\.|[!?:;…\n])[\s\"'“‘(]*$")
_NO_NAMES = frozenset(units_of("I OK Okay TV Mr Mrs Ms Miss Sir Madam AM PM God Hi").spelt.split())


def claims_in(text: str, names: Container[str], *, opens: bool = True) -> Iterator[str]:
    """Spelt as units are. `names` are those known to be some. Unless it `opens`, it starts mid-sentence."""
    units, is_chinese = units_of(text), has_chinese(text)
    forms = [word.form for word in units.words]
    for at, (form, start, end) in enumerate(units.words):
        if is_number(form):
            yield f" {form} "
        elif text[start].isupper() and form not in _NO_NAMES:
            is_first = not is_chinese and _OPENS.search(
                ("" if opens else "_") + text[max(0, start - 8) : start]
            )
            if not is_first or (form in units.content and text[end : end + 2] in ("'s", "’s")):
                yield f" {form} "
        runs = (
            f" {' '.join(forms[at:stop])} " for stop in range(at + 1, min(len(forms), at + LONGEST_NAME) + 1)
        )
        yield from (run for run in runs if run in names)
    yield from (own.spelt for own in map(units_of, _QUOTED.findall(text)) if own.words)


def places_in(text: str) -> list[str]:
    """Chinese has no capitals, but the name of a shop or a sight ends in a telling character."""
    return [units_of(name).spelt for name in _PLACE.findall(text[:MOST_CHARACTERS])]


def as_name(value: str) -> str | None:
    """Its spelling, if a value is short and telling enough to be known again."""
    units = units_of(value)
    is_telling = len(units.words) > 1 if has_chinese(value) else bool(units.content) and len(value) > 3
    return units.spelt if is_telling and len(units.words) <= LONGEST_NAME else None

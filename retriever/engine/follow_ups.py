"""Matches a question about an item with the template and the column that answer it."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from retriever.engine.templates import REASON, Template, stemmed
from retriever.words import FUNCTION_WORDS, forms_in, stem

_NAMED = 2.5  # for a column's name in the question; a cue of one word counts 1


class Asked(NamedTuple):
    strength: float
    template: Template
    column: str | None  # None for a reason, or where the catalogue has no such column
    stems: frozenset[str]  # of the words that it accounts for


def what_is_asked(question: str, templates: Sequence[Template], columns: Sequence[str]) -> list[Asked]:
    """The likeliest first. `question` has its titles taken out."""
    return sorted(_readings(question, templates, columns), key=lambda asked: -asked.strength)


@lru_cache(maxsize=1024)
def _singulars(text: str) -> list[str]:
    """Not stems, which would take "published" for "publisher"."""
    return [form.removesuffix("s") for form in forms_in(text) if form not in FUNCTION_WORDS]


def _readings(question: str, templates: Sequence[Template], columns: Sequence[str]) -> Iterator[Asked]:
    words, stems = set(_singulars(question)), stemmed(question)
    general = next((one for one in templates if one.kind != REASON and not one.answers), None)
    for template in templates:
        cues = (cue.stems for cue in template.cues if cue.pattern.search(stems))
        used = max(cues, key=len, default=[])
        cued = 0.6 + 0.4 * len(used) if used else 0
        fits = (
            dict.fromkeys(columns, False)
            if template is general
            else _fitting(tuple(template.answers), tuple(columns))
        )
        for place, (column, is_exact) in enumerate(fits.items()):
            name = _singulars(column)
            named = len(words.intersection(name)) / max(len(name), 1)
            # "Costs" would be untrue of shipping_cost, so the general template names that column.
            if (cued or named) and (speaker := template if is_exact else general):
                strength = cued + _NAMED * named - 0.1 * (not is_exact) - 0.001 * place
                yield Asked(strength, speaker, column, frozenset((*used, *map(stem, forms_in(column)))))
        if cued and not fits:
            yield Asked(cued - (0.1 if template.kind == REASON else 0.3), template, None, frozenset(used))


@lru_cache(maxsize=1024)
def _fitting(answers: tuple[str, ...], columns: tuple[str, ...]) -> dict[str, bool]:
    """The columns that have one of those names in theirs, and whether that is all but a unit."""
    fits: dict[str, bool] = {}
    for own in filter(None, map(_singulars, answers)):
        for column in columns:
            if set(own) <= set(_singulars(column)):
                fits[column] = fits.get(column, False) or _singulars(column.partition("(")[0]) == own
    return fits

"""Matches a question about an item with the template and the column that answer it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from retriever.engine.templates import REASON, Template, stemmed
from retriever.items.words import FUNCTION_WORDS

_NAMED = 2.5  # a question that names a column counts as a cue of so many words


class Asked(NamedTuple):
    strength: float
    template: Template
    column: str | None  # None for a reason, or where the catalogue has no such column


def what_is_asked(question: str, templates: Sequence[Template], columns: Sequence[str]) -> list[Asked]:
    """The likeliest first. `question` has its titles taken out."""
    return sorted(_readings(stemmed(question), templates, columns), key=lambda asked: -asked.strength)


def _readings(question: str, templates: Sequence[Template], columns: Sequence[str]) -> Iterator[Asked]:
    words, names = set(question.split()), {column: stemmed(column).split() for column in columns}
    named = {
        column: _NAMED * len(words.intersection(own) - FUNCTION_WORDS) / len(own)
        for column, own in names.items()
        if own
    }
    for template in templates:
        cued = max(
            (1 + cue.pattern.count(" ") * 0.4 for cue in template.cues if cue.search(question)), default=0
        )
        if template.kind == REASON:
            yield from [Asked(cued - 0.1, template, None)] * bool(cued)
            continue
        own = [
            column
            for name in template.answers
            for column in named
            if name in (" ".join(names[column]), *names[column])
        ]
        for column in own if template.answers else named:
            if strength := max(cued, named[column]) + 0.1 * bool(cued):
                yield Asked(strength - 0.05 * (not template.answers), template, column)
        if cued and not own:
            yield Asked(cued - 0.3, template, None)

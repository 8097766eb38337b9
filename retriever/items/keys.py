"""The keys under which an item can be looked up. Each kind has a prefix."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from corpora.catalog.cells import amount_in, cell_text, truth_in, values_in
from corpora.catalog.item import Item
from corpora.names import name_key
from corpora.repeats import MOST_CHARACTERS
from retriever.words import FUNCTION_WORDS, content_stems, forms_in, stem

ID, NAME, ENTITY, STEM, SPELLING, VALUE, COLUMN = (f"{letter}:" for letter in "inewsvc")
MOST_NAME_WORDS = 16
YEAR = re.compile(r"(?:1[4-9]|20)\d\d")

_ARTICLES = ("the", "a", "an")
_QUALIFIER = re.compile(r"\s*[(\[（]([^()\[\]（）]*)[)\]）]$")
_INVERTED = re.compile(r"(.+), (The|An?)")
_SUBTITLE = re.compile(r": | [-–—] |; or,? |：", re.IGNORECASE)
_MODEL = re.compile(r"(?<![\w-])(?=[\w-]{0,20}\d)[A-Z][A-Z\d-]{2,20}\b")  # such as WH-1000XM5
_TAIL = re.compile(r"[A-Z]{2,}\d+$")


class Name(NamedTuple):
    kind: str  # full, bare (without its article or maker) or part (a model number, or one side of a colon)
    words: int


def names_of(item: Item) -> dict[str, Name]:
    """The ways to type a title, by their words run together: "spider man" is "Spider-Man"."""
    title, year = item.title, year_of(item)
    written = [("full", title)]
    if (qualifier := _QUALIFIER.search(title)) and qualifier.start():
        written.append(("full", title := title[: qualifier.start()]))
    if inverted := _INVERTED.fullmatch(title):
        written.append(("full", title := f"{inverted[2]} {inverted[1]}"))
    if len(parts := _SUBTITLE.split(title)) > 1:
        written += [("part", part) for part in (parts[0], parts[-1]) if part is parts[0] or " " in part]
    for maker in (cell for cell in item.attributes.values() if isinstance(cell, str)):
        if title.startswith(f"{maker} "):
            written.append(("bare", title.removeprefix(maker)))
    written += [("part", code) for model in _MODEL.findall(title) for code in (model, *_TAIL.findall(model))]
    names: dict[str, Name] = {}
    for kind, text in written:
        forms = forms_in(text)[:MOST_NAME_WORDS]
        bare = (
            [("bare" if kind == "full" else kind, forms[1:])] if forms[1:] and forms[0] in _ARTICLES else []
        )
        for own_kind, own in [(kind, forms), *bare] if forms else []:
            names.setdefault("".join(own), Name(own_kind, len(own)))
            if year and own[-1] != year:
                names.setdefault("".join(own) + year, Name(own_kind, len(own) + 1))
    return names


def undated(title: str) -> str:
    return _QUALIFIER.sub("", title)


def year_of(item: Item) -> str | None:
    qualifier = _QUALIFIER.search(item.title)
    found = (qualifier[1] if qualifier else "", cell_text(item.attributes.get("year")))
    return next(filter(YEAR.fullmatch, found), None)


def cells_of(item: Item) -> dict[str, Any]:
    """Its attributes, with the year after its title if it has no such column."""
    return {"year": year} | item.attributes if (year := year_of(item)) else item.attributes


def entity_key(forms: Iterable[str]) -> str:
    return ENTITY + "".join(map(stem, forms))


def value_key(column: str, value: str) -> str:
    value = {True: "yes", False: "no", None: value}[truth_in(value) if column != "title" else None]
    return f"{VALUE}{column}\0{name_key(value).rstrip('.')}"


class Entity(NamedTuple):
    key: str
    relation: str
    name: str


def entities_of(item: Item) -> list[Entity]:
    """Its links and its attributes' values, but for numbers and prose."""
    values = [
        (column, value)
        for column, cell in item.attributes.items()
        if not amount_in(cell)
        for value in _values(column, cell)
    ]
    named = ((_entity(name)[0], relation, name) for relation, name in values + item.links)
    return [Entity(*entity) for entity in named if entity[0]]


def _values(column: str, cell: Any) -> list[str]:
    """A "yes" under "wireless" makes that a value."""
    truth = truth_in(cell)
    return values_in(cell) if truth is None else [column] * truth


def keys_of(item: Item) -> set[str]:
    forms = forms_in(item.title)
    keys = {ID + item.id, ID + (item.graph_id or item.id), value_key("title", item.title)}
    keys.update(NAME + name for name in names_of(item))
    keys.update(SPELLING + form for form in forms)
    keys.update(STEM + word for word in content_stems(forms))
    for column, cell in item.attributes.items():
        keys.update(
            _cell_keys(column, tuple(map(cell_text, cell)) if isinstance(cell, list) else cell_text(cell))
        )
    for _, name in item.links:
        keys.update(_entity(name))
    return keys - {""}


@lru_cache(maxsize=1 << 16)
def _cell_keys(column: str, cell: Any) -> tuple[str, ...]:
    def keys() -> Iterator[str]:
        text, values = cell_text(cell)[:MOST_CHARACTERS], values_in(cell)
        yield from (COLUMN + column, *(value_key(column, value) for value in (text, *values)))
        if amount_in(cell) is None:
            yield from (STEM + word for word in content_stems(forms_in(text)))
            for value in _values(column, cell):
                yield from _entity(value)

    return tuple(keys())


@lru_cache(maxsize=1 << 16)
def _entity(name: str) -> tuple[str, ...]:
    """Its key, then those of its words' spellings. The key is empty if nobody could mean it by name."""
    forms = forms_in(name)
    if all(
        form in FUNCTION_WORDS or form.isdigit() or len(form) == 1 == len(form.encode()) for form in forms
    ):
        return ("",)
    return entity_key(forms), *(SPELLING + form for form in forms)

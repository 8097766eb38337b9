"""Why an item was chosen, as a clause that follows "because". Its facts are from the item's own row."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice

from corpora.catalog.cells import cell_text
from corpora.catalog.item import Item
from retriever.items.catalog import Catalog
from retriever.items.keys import STEM, Entity, cells_of
from retriever.items.stance import cues_in
from retriever.recommendation.content import Content
from retriever.recommendation.wishes import Wishes
from retriever.words import FUNCTION_WORDS, content_stems, forms_in, stem, stems_in, words_in

_TELLING_SHARE = 0.1  # a word that more of the items have explains nothing
_LONGEST_QUOTE = 160
_POSSESSIVE = re.compile("['’]s$")


def reason(catalog: Catalog, wishes: Wishes, content: Content, row: int) -> str | None:
    """The first two that hold, a quotation last."""
    item, entities = catalog.item(row), catalog.entities(row)
    asked = [entities[key] for key, weight in wishes.entities.items() if weight > 0 and key in entities]
    asked.sort(key=lambda entity: (-wishes.entities[entity.key], content.matched.get(entity.key, 0)))
    clauses = chain(
        (_fact(item, entity) for entity in asked[:1]),
        islice(_shared(catalog, wishes, row, asked), 1),
        islice(_matching_words(len(catalog), wishes, content, item, asked), 1),
        _within_limits(wishes, item),
        (f"a reviewer wrote: “{quote}”" for quote in islice(filter(_is_quotable, item.praise[:2]), 1)),
    )
    return ", and ".join(islice(clauses, 2)) or None


def _shared(catalog: Catalog, wishes: Wishes, row: int, asked: list[Entity]) -> Iterator[str]:
    own, attributes = catalog.entities(row), catalog.item(row).attributes
    for other in sorted(
        filter(lambda row: wishes.tastes[row] > 0, wishes.tastes), key=lambda row: -wishes.tastes[row]
    )[:3]:
        theirs = catalog.entities(other)
        shared = [
            one
            for key, one in own.items()
            if theirs.get(key) == one and one.name != one.relation and one not in asked
        ]
        if shared:
            rows = catalog.find([one.key for one in shared])
            best = min(shared, key=lambda one: (one.relation not in attributes, len(rows[one.key])))
            verb, title = "liked" if other in wishes.liked else "mentioned", catalog.item(other).title
            yield f"it shares its {_label(best.relation)} ({best.name}) with “{title}”, which you {verb}"


def _matching_words(
    size: int, wishes: Wishes, content: Content, item: Item, asked: list[Entity]
) -> Iterator[str]:
    """The user's own words before their synonyms, and the rarer first."""
    told = {word for entity in asked for word in content_stems(forms_in(entity.name))}
    typed = {word for message in wishes.messages for word in message.words}
    counts = {word: content.matched.get(STEM + word, 0) for word in content.asked - told}
    wanted = {word for word, count in counts.items() if 0 < count <= max(3, _TELLING_SHARE * size)}
    cells = {column: cell_text(cell) for column, cell in item.attributes.items()} | {"title": item.title}
    found = [
        (word not in typed, counts[word], column == "title", column, text[start:end])
        for column, text in (cells.items() if wanted else ())
        if not wanted.isdisjoint(stems_in(text))
        for form, start, end in words_in(text)
        if (word := stem(form)) in wanted
    ]
    for *_, column, written in sorted(found):
        is_short = column != "title" and cells[column].count(" ") < 2
        yield (
            _cell(column, cells[column])
            if is_short
            else f"its {_label(column)} mentions ‘{_POSSESSIVE.sub('', written)}’"
        )


def _within_limits(wishes: Wishes, item: Item) -> Iterator[str]:
    for column in dict.fromkeys([*wishes.spoken.columns, *(limit.column for limit in wishes.limits)]):
        if cell := cell_text(cells_of(item).get(column)):
            yield f"it has {cell} {column}" if column in ("pages", "stars") else _cell(column, cell)


def _fact(item: Item, entity: Entity) -> str:
    if entity.name == entity.relation:
        return f"it is listed as {_label(entity.name)}"
    if cell_text(item.attributes.get(entity.relation)) == entity.name or not _is_noun(entity.relation):
        return _cell(entity.relation, entity.name)
    return (
        f"it has {entity.name} as {'an' if entity.relation[0] in 'aeiou' else 'a'} {_label(entity.relation)}"
    )


def _cell(column: str, text: str) -> str:
    return (
        f"its {_label(column)} is {text}" if _is_noun(column) else f"it has {text} under ‘{_label(column)}’"
    )


def _is_noun(column: str) -> bool:
    """And singular, so that "its ... is" reads well."""
    return FUNCTION_WORDS.isdisjoint(forms_in(column)) and not column.endswith(("s", "ing"))


@lru_cache(maxsize=256)
def _label(relation: str) -> str:
    return re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", relation).lower()


@lru_cache(maxsize=4096)
def _is_quotable(sentence: str) -> bool:
    """Whole, short, and plainly in favour."""
    return (
        sentence[0].isupper()
        and sentence.endswith((".", "!"))
        and len(sentence) <= _LONGEST_QUOTE
        and not any(mark in sentence for mark in '"“”<>')
        and set(cues_in(forms_in(sentence))) == {1}
    )

"""Why an item was chosen, as a clause that follows "because". Every fact in it is from the item's own row."""

import re
from collections.abc import Iterator
from itertools import islice

from corpora.catalog.cells import cell_text
from corpora.catalog.item import Item
from retriever.items.catalog import Catalog
from retriever.items.keys import STEM, Entity, entities_of, year_of
from retriever.items.stance import cues_in
from retriever.items.words import FUNCTION_WORDS, content_stems, forms_in, stem, words_in
from retriever.recommendation.content import Content
from retriever.recommendation.wishes import Wishes

_TELLING_SHARE = 0.1  # a word that more of the items have explains nothing
_LONGEST_QUOTE = 160
_POSSESSIVE = re.compile("['’]s$")


def reason(catalog: Catalog, wishes: Wishes, content: Content, item: Item, is_trained: bool) -> str:
    clauses = list(islice(_clauses(catalog, wishes, content, item), 2))
    if len(clauses) < 2 and (quote := next(filter(_is_quotable, item.praise), None)):
        clauses.append(f"a reviewer wrote: “{quote}”")
    if not clauses:
        return (
            "it often comes up in conversations like this one"
            if is_trained
            else "it is the nearest match that I have"
        )
    return ", and ".join(clauses)


def _clauses(catalog: Catalog, wishes: Wishes, content: Content, item: Item) -> Iterator[str]:
    entities = [
        entity for entity in entities_of(item) if entity.key in content.matched and "/" not in entity.relation
    ]
    asked = [entity for entity in entities if wishes.entities.get(entity.key, 0) > 0]
    if asked:
        yield _fact(
            item, max(asked, key=lambda entity: (wishes.entities[entity.key], -content.matched[entity.key]))
        )
    for row in sorted(wishes.tastes, key=lambda row: -wishes.tastes[row])[:3]:
        other = catalog.item(row)
        theirs = {entity.key for entity in entities_of(other)}
        if wishes.tastes[row] > 0 and (
            shared := [
                entity
                for entity in entities
                if entity.key in theirs and entity.name != entity.relation and entity not in asked
            ]
        ):
            best = min(
                shared,
                key=lambda entity: (entity.relation not in item.attributes, content.matched[entity.key]),
            )
            verb = "liked" if row in wishes.liked else "mentioned"
            trait = f"{_label(best.relation)} ({best.name})"
            yield f"it shares its {trait} with “{other.title}”, which you {verb}"
            break
    yield from islice(_matching_words(catalog, wishes, content, item, asked), 1)
    for column in dict.fromkeys(
        filter(None, [*wishes.spoken.columns, *(limit.column for limit in wishes.limits)])
    ):
        if cell := cell_text(item.attributes.get(column, year_of(item) if column == "year" else None)):
            yield f"it has {cell} {column}" if column in ("pages", "stars") else _cell(column, cell)


def _matching_words(
    catalog: Catalog, wishes: Wishes, content: Content, item: Item, asked: list[Entity]
) -> Iterator[str]:
    told = {word for entity in asked for word in content_stems(forms_in(entity.name))}
    typed = {word for message in wishes.messages for word in message.words}
    most = max(3, _TELLING_SHARE * len(catalog))
    wanted = {word for word in content.asked if 0 < content.matched.get(STEM + word, 0) <= most}
    for word in sorted(
        wanted - told, key=lambda word: (word not in typed, content.matched[STEM + word], word)
    ):
        for column, cell in (*item.attributes.items(), ("title", item.title)):
            text = cell_text(cell)
            if written := next(
                (text[at:end] for form, at, end in words_in(text) if stem(form) == word), None
            ):
                is_short = column != "title" and text.count(" ") < 2
                yield (
                    _cell(column, text)
                    if is_short
                    else f"its {_label(column)} mentions ‘{_POSSESSIVE.sub('', written)}’"
                )


def _fact(item: Item, entity: Entity) -> str:
    if cell_text(item.attributes.get(entity.relation)) == entity.name:
        return _cell(entity.relation, entity.name)
    if entity.name == entity.relation:
        return f"it is listed as {_label(entity.name)}"
    return _cell(entity.relation, entity.name, "includes")


def _cell(column: str, text: str, verb: str = "is") -> str:
    is_noun = FUNCTION_WORDS.isdisjoint(forms_in(column)) and not column.endswith(("s", "ing"))
    return f"its {_label(column)} {verb} {text}" if is_noun else f"it has {text} under ‘{_label(column)}’"


def _label(relation: str) -> str:
    return (
        "".join(f" {letter.lower()}" if letter.isupper() else letter for letter in relation)
        .replace("_", " ")
        .strip()
    )


def _is_quotable(sentence: str) -> bool:
    is_whole = (
        set(cues_in(forms_in(sentence))) == {1} and sentence[0].isupper() and sentence.endswith((".", "!"))
    )
    return is_whole and len(sentence) <= _LONGEST_QUOTE and not any(mark in sentence for mark in '"“”<>')

"""A catalogue's three tables, in any format that holds records: items, triples and reviews."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from corpora.catalog.cells import cell_text, is_blank, number_in
from corpora.catalog.item import Item, Review
from corpora.errors import InputError
from corpora.layouts.fields import Record, as_record, column_key, unpacked, wrong_type
from corpora.names import listed, quoted
from corpora.readers import delimited, reader_of, unit_of
from corpora.source import Malformed, Source
from corpora.text import require_file

Row = TypeVar("Row")
Triple = tuple[str, str, str]

MOST_COLUMNS = 200
_LONGEST_TITLE = 1000
_TITLES = ("title", "name", "moviename", "product name", "product_name", "book title", "book_title")
_IDS = ("id", "isbn", "isbn13", "sku", "movieid")
_OWN_ID = re.compile(r"(?:item|product|book|movie)[ _-]?id")
_MANGLED = re.compile(r"\d[.,]\d+E\+\d+")
_TGREDIAL = {"global_id", "moviename", "db_id"}
_NEVER_READ = ("nbmentions",)  # ReDial counts them over its test set too


def read_items(path: Path) -> Iterator[Item]:
    return distinct_items(_rows(path, _TITLES, to_item), str(path))


def distinct_items(items: Iterable[Item], source: str) -> Iterator[Item]:
    """A row that comes twice counts once."""
    seen: dict[str, int] = {}
    for item in items:
        content = hash((item.title, repr(item.attributes)))
        if item.id not in seen:
            seen[item.id] = content
            yield item
        elif seen[item.id] != content:
            raise InputError(
                f"{source} gives the id {quoted(item.id)} to different items. Give each its own."
            )
    if not seen:
        raise InputError(f"{source} holds no items. Give a table with the columns id and title.")


def to_item(record: Record) -> Item:
    if record.keys() >= _TGREDIAL and "id" not in record:  # its dialogues give Douban's id, and 0 is no year
        record = {"id": record["db_id"], "title": cell_text(record["moviename"]).removesuffix("(0)")}
    title = _column(record, _TITLES)
    key = _column(record, (*_IDS, *filter(_OWN_ID.fullmatch, record)))
    if len(record) > MOST_COLUMNS:
        raise Malformed(f"there are more than {MOST_COLUMNS} columns. Leave some out.")
    item = Item(_filled(record, key), " ".join(_filled(record, title).split()))
    if len(item.title) > _LONGEST_TITLE:
        raise Malformed(f"the title has more than {_LONGEST_TITLE:,} characters. Shorten it.")
    if _MANGLED.fullmatch(item.id):
        raise Malformed(f"a spreadsheet has rounded the id to {item.id}. Save that column as text.")
    for column, cell in record.items():
        if column not in ("id", title, *_NEVER_READ) and not (column == key and column.endswith("id")):
            cell = unpacked(cell.strip() if isinstance(cell, str) else cell)
            if not is_blank(cell):
                item.attributes[column] = cell
    return item


def read_triples(path: Path) -> list[Triple]:
    def triple(record: Record) -> Triple:
        columns = (("head", "subject", "id"), ("relation", "predicate"), ("tail", "object"))
        head, relation, tail = (_filled(record, _column(record, names)) for names in columns)
        return head, relation, tail

    return list(_rows(path, ("relation", "predicate"), triple))


def read_reviews(path: Path) -> dict[str, list[Review]]:
    """By item id. A review may name several."""
    texts = ("text", "review")

    def review(record: Record) -> tuple[list[str], Review]:
        key = _column(record, ("item", *filter(_OWN_ID.fullmatch, record), "redial_ids", *_IDS))
        ids = record[key] if isinstance(record[key], list) else [_filled(record, key)]
        rating = record.get("rating", record.get("stars"))
        if (number := number_in(cell_text(rating).partition("/")[0].strip())) is None and not is_blank(
            rating
        ):
            raise wrong_type("rating", rating, "a number")
        return list(map(cell_text, ids)), Review(cell_text(record[_column(record, texts)]), number)

    reviews = defaultdict(list)
    for ids, one in _rows(path, texts, review):
        for item_id in ids:
            reviews[item_id].append(one)
    return dict(reviews)


def convert_records(
    source: Source, unit: str, records: Iterable[tuple[int, Any]], convert: Callable[[Record], Row]
) -> Iterator[Row]:
    for number, value in records:
        try:
            if any(map(cell_text, (record := as_record(value)).values())):
                yield convert(record)
        except Malformed as problem:
            raise source.error(f"{unit} {number}", problem) from None


def _rows(path: Path, telling: Sequence[str], convert: Callable[[Record], Row]) -> Iterator[Row]:
    """The header of a table is the row that has one of the `telling` columns."""
    require_file(path)
    source = Source(path, text_column=telling[0])
    reader = reader_of(source)
    if reader is delimited or not hasattr(reader, "records"):
        choices = (replace(source, text_column=name) for name in telling)
        if not (found := next(filter(delimited.find_header, choices), None)):
            raise InputError(f"{path} has no column called {telling[0]}. Add a header row that names one.")
        reader, source = delimited, found
    return convert_records(source, unit_of(reader), reader.records(source), convert)


def _column(columns: Collection[str], names: Sequence[str]) -> str:
    for name in names:
        if name in columns:
            return name
    raise Malformed(
        f"there is no column {names[0]!r} among {listed(list(map(column_key, columns)))}. Add one."
    )


def _filled(record: Record, column: str) -> str:
    if isinstance(record[column], bool | list | dict):
        raise wrong_type(column, record[column], "a string or a number")
    if not (text := cell_text(record[column])):
        raise Malformed(f'"{column}" is empty. Fill it in, or remove the row.')
    return text

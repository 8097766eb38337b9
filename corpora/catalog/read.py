"""A catalogue from a table or a folder."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from corpora.catalog.dbpedia import GRAPH_FILE, dbpedia_items
from corpora.catalog.graph import Graph
from corpora.catalog.item import Listing
from corpora.catalog.redial import MOVIES_FILE, read_redial
from corpora.catalog.tables import (
    convert_records,
    distinct_items,
    read_items,
    read_reviews,
    read_triples,
    to_item,
)
from corpora.errors import InputError
from corpora.names import listed
from corpora.source import Source

_ITEM_FILES = ("items", "catalog", "catalogue")


def read_catalog(path: Path) -> Listing:
    if not path.is_dir():
        return Listing(read_items(path), {})
    try:
        if (path / MOVIES_FILE).is_file():
            return read_redial(path)
        if (path / GRAPH_FILE).is_file():
            return Listing(list(dbpedia_items(path).values()), {})
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"The JSON files in {path} don't fit together ({error!r}). Copy them again."
        ) from None
    return _read_folder(path)


def catalog_of(records: Iterable[Mapping[str, Any]]) -> Listing:
    if isinstance(records, str | Mapping):
        raise InputError("`items` is a list of rows, not one. Put it in a list.")
    rows = (dict(record) if isinstance(record, Mapping) else record for record in records)
    items = convert_records(Source(Path("`items`")), "item", enumerate(rows, 1), to_item)
    return Listing(distinct_items(items, "`items`"), {})


def _read_folder(folder: Path) -> Listing:
    files = [path for path in sorted(folder.iterdir()) if path.is_file() and path.name[0] != "."]

    def called(*stems: str) -> list[Path]:
        return [path for path in files if path.name.lower().partition(".")[0] in stems]

    triples, reviews = called("triples"), called("reviews")
    tables = called(*_ITEM_FILES) or [
        path for path in files if path not in triples + reviews + called("readme", "license")
    ]
    if len(tables) != 1 or len(triples) > 1 or len(reviews) > 1:
        raise InputError(
            f"{folder} should hold one table called items, and at most one each called triples and reviews. "
            f"It holds {listed([path.name for path in files]) or 'no file'}."
        )
    items = {item.id: item for item in read_items(tables[0])}
    if triples:
        graph, titles = Graph(read_triples(triples[0])), {key: item.title for key, item in items.items()}
        _require_ids(triples[0], any(key in graph for key in items))
        for item in items.values():
            item.links = graph.links(item.id, titles.get)
    by_item = read_reviews(reviews[0]) if reviews else {}
    if by_item:
        _require_ids(reviews[0], not items.keys().isdisjoint(by_item))
    return Listing(list(items.values()), by_item)


def _require_ids(path: Path, names_items: bool) -> None:
    if not names_items:
        raise InputError(f"{path} names none of the items. Refer to each by its id, with any leading zeros.")

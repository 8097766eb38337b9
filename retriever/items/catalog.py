"""A stored catalogue as of one commit. Rows are numbered through all its shelves."""

import json
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpora.artifacts import Artifact
from corpora.catalog.item import Item
from indexes.arrays import map_array
from indexes.codes import Codes, Floats, Mask, Rows
from indexes.segment import Found, Subset
from retriever.items.keys import ID, NAME, Entity, entities_of, value_key
from retriever.items.shelf import FOLDER, Shelf
from retriever.words import forms_in

STATES, STANCE = f"{FOLDER}states.u8", f"{FOLDER}stance.json"
# A withdrawn item is still recognised, so that no reply which names it is taken for small talk.
OFFERED, WITHDRAWN, REPLACED = range(3)


class Allowed:
    """The items that may be recommended."""

    def __init__(self, mask: Mask, starts: list[int]) -> None:
        self.mask = mask
        own_masks = (mask[start:end] for start, end in pairwise(starts))
        self.subsets = [None if own.all() else Subset.of(own) for own in own_masks]
        self.nbytes = mask.nbytes + sum(subset.rows.nbytes for subset in self.subsets if subset)


class Catalog:
    def __init__(self, artifact: Artifact, earlier: Sequence[Shelf] = ()) -> None:
        """Those of the `earlier` shelves that are still in the catalogue are not loaded again."""
        self.shelves = [
            next((shelf for shelf in earlier if shelf.files == artifact.files_in(f"{info['name']}/")), None)
            or Shelf(artifact, info)
            for info in artifact.info["catalog"]["shelves"]
        ]
        self.starts = list(accumulate(map(len, self.shelves), initial=0))
        self.states = map_array(artifact.path(STATES), "u1")
        self.offered = Allowed(self.states == OFFERED, self.starts)
        self._has_replaced = bool((self.states == REPLACED).any())
        self.stance_weights: dict[str, float] = json.loads(artifact.path(STANCE).read_bytes())
        filled, numbers = _filled(artifact.info), number_records(artifact.info)
        self.columns = list(filled)
        self.units: dict[str, str] = {  # of the columns that are mostly numbers
            column: record["unit"]
            for column, record in numbers.items()
            if 2 * record["count"] > filled[column]
        }
        rows = _Rows(self.shelves, self.starts)
        self.item, self.entities = lru_cache(maxsize=4096)(rows.item), lru_cache(maxsize=1024)(rows.entities)

    def __len__(self) -> int:
        return self.starts[-1]

    def items(self) -> Iterator[Item]:
        for shelf in self.shelves:
            yield from shelf.items(np.ones(len(shelf), np.bool_))

    def find(self, keys: Sequence[str]) -> dict[str, NDArray[Any]]:
        """The rows, ascending, of those of the keys that have any."""
        if not keys:
            return {}
        found: dict[str, NDArray[Any]] = self.shelves[0].postings.find(keys)
        for shelf, start in zip(self.shelves[1:], self.starts[1:], strict=False):
            for key, rows in shelf.postings.find(keys).items():
                found[key] = np.concatenate([found.get(key, rows[:0]), rows + start])
        if not self._has_replaced:
            return found
        current = ((key, rows[self.states[rows] != REPLACED]) for key, rows in found.items())
        return {key: rows for key, rows in current if len(rows)}

    def rows_of(self, ids: Sequence[str]) -> Rows:
        """-1 for an id that no item has."""
        found = self.find([ID + key for key in ids])
        return np.array([found[ID + key][-1] if ID + key in found else -1 for key in ids], np.int64)

    def resolve(self, key: str, name: str) -> int | None:
        """The item with that id or, in another catalogue's dialogues, the only one with that name."""
        keys = [ID + key, value_key("title", name), NAME + "".join(forms_in(name))]
        found = self.find(keys)
        return next((int(found[key][0]) for key in keys if len(found.get(key, ())) == 1), None)

    def numbers(self, column: str) -> NDArray[np.float64]:
        """Each row's least and greatest value, which are the same unless its cell is a range."""
        runs = [shelf.numbers(column) for shelf in self.shelves]
        return runs[0] if len(runs) == 1 else np.concatenate(runs)

    def search(self, query: Floats, count: int, among: Allowed) -> Rows:
        """The items whose vectors have the highest inner product."""
        found = [
            shelf.segment.search(query[None], count, among=subset)[0]
            for shelf, subset in zip(self.shelves, among.subsets, strict=True)
        ]
        return Found.merged(found, self.starts, count).rows

    def vectors(self, rows: Rows) -> Floats:
        """Of `rows`, which are ascending."""
        return np.concatenate([codes.take(own).vectors() for codes, own in self._by_shelf(rows)])

    def scores(self, query: Floats, rows: Rows) -> Floats:
        return np.concatenate([codes.scan(query[None], own)[0] for codes, own in self._by_shelf(rows)])

    def _by_shelf(self, rows: Rows) -> Iterator[tuple[Codes, Rows]]:
        runs = np.split(rows, rows.searchsorted(self.starts[1:-1]))
        for shelf, start, run in zip(self.shelves, self.starts, runs, strict=False):
            yield shelf.segment.codes, run - start


def catalog_columns(info: dict[str, Any]) -> list[str]:
    """From the record of a folder that has a catalogue."""
    return list(_filled(info))


def number_records(info: dict[str, Any]) -> dict[str, dict[str, Any]]:
    records: dict[str, dict[str, Any]] = {}
    for shelf in info["catalog"]["shelves"]:
        for column, record in shelf["numbers"].items():
            records[column] = record | {"count": record["count"] + records.get(column, {}).get("count", 0)}
    return records


def _filled(info: dict[str, Any]) -> Counter[str]:
    return sum((Counter(shelf["columns"]) for shelf in info["catalog"]["shelves"]), Counter())


class _Rows:
    """Apart from the catalogue, so that its cache makes no cycle and old files are let go at once."""

    def __init__(self, shelves: list[Shelf], starts: list[int]) -> None:
        self._shelves, self._starts = shelves, starts

    def item(self, row: int) -> Item:
        number = bisect_right(self._starts, row) - 1
        return self._shelves[number].item(row - self._starts[number])

    def entities(self, row: int) -> dict[str, Entity]:
        """By key: those one step away, each under the first relation that has it."""
        found: dict[str, Entity] = {}
        for entity in entities_of(self.item(row)):
            if "/" not in entity.relation:
                found.setdefault(entity.key, entity)
        return found

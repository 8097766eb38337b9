"""Writes one shelf of a catalogue, from the items of earlier shelves and from new ones."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import msgspec
import pyarrow as pa

from corpora.catalog.cells import amount_in, cell_text, truth_in
from corpora.catalog.item import Item
from corpora.drafts import Draft
from corpora.progress import progress
from indexes.arrays import append_array, map_table
from indexes.codes import Mask
from indexes.writer import SegmentWriter
from retriever.items.catalog import number_records
from retriever.items.intents import example_requests
from retriever.items.keys import cells_of, keys_of
from retriever.items.numbers import NumberColumn
from retriever.items.postings import PostingsWriter
from retriever.items.shelf import NUMBERS, ROWS, Shelf, decode_item
from retriever.items.thesaurus import write_thesaurus
from retriever.models.encoding import TextEncoder
from retriever.words import forms_in

_SCHEMA = pa.schema([("item", pa.large_string())])
_AT_ONCE = 8192
_WORDS_SAMPLED = 30_000  # items
_RECALL = 0.95
_LINKS_DESCRIBED = 8


def description(item: Item) -> str:
    """What the encoder reads. Short cells come first, since it stops at its limit."""
    cells = [
        column if truth_in(cell) else cell_text(cell)
        for column, cell in item.attributes.items()
        if not amount_in(cell) and truth_in(cell) is not False
    ]
    cells = [cell for cell in cells if "://" not in cell] or [
        name for _, name in item.links[:_LINKS_DESCRIBED]
    ]
    return ". ".join([item.title, *sorted(dict.fromkeys(cells), key=len)])


def write_shelf(
    draft: Draft, name: str, encoder: TextEncoder, copies: Sequence[tuple[Shelf, Mask]], new: Iterable[Item]
) -> dict[str, Any]:
    """Each copy is a shelf and the rows to keep of it, which are not encoded again. Returns the record."""
    vectors, facts = SegmentWriter(draft, name, encoder.replies(example_requests())[0]), _Facts()
    with draft.path(f"{name}/{ROWS}").open("wb") as file, pa.ipc.new_file(file, _SCHEMA) as table:

        def written(items: Iterable[Item]) -> Iterator[list[Item]]:
            rest = iter(items)
            while batch := list(islice(rest, _AT_ONCE)):
                for item in batch:
                    facts.add(item)
                table.write(pa.table([[msgspec.json.encode(item, enc_hook=str) for item in batch]], _SCHEMA))
                yield batch

        for shelf, keep in copies:
            vectors.copy(shelf.segment, keep)
            all(written(shelf.items(keep)))
        all(written(progress("Reading", new, unit="items")))  # all first, so that a bad row is found early
    record = facts.write(draft, name)
    write_thesaurus(draft, name, facts.forms, encoder)
    _encode(
        map_table(draft.path(f"{name}/{ROWS}"))["item"],
        sum(keep.sum() for _, keep in copies),
        encoder,
        vectors,
    )
    return vectors.finish(_RECALL) | record


def _encode(items: pa.ChunkedArray, first: int, encoder: TextEncoder, vectors: SegmentWriter) -> None:
    with progress("Encoding", total=len(items) - first, unit="items") as bar:
        for start in range(first, len(items), _AT_ONCE):
            texts = [description(decode_item(row)) for row in items.slice(start, _AT_ONCE).to_pylist()]
            vectors.add(encoder.replies(texts)[0])
            bar.update(len(texts))


class _Facts:
    """What filters and look-ups need."""

    def __init__(self) -> None:
        self._postings, self._count = PostingsWriter(), 0
        self._columns: Counter[str] = Counter()
        self.forms: Counter[str] = Counter()
        self._numbers: defaultdict[str, NumberColumn] = defaultdict(NumberColumn)

    def add(self, item: Item) -> None:
        self._postings.add_row(keys_of(item))
        cells = cells_of(item)
        self._columns.update(cells.keys())
        for column, cell in cells.items():
            if amount := amount_in(cell):
                self._numbers[column].add(self._count, amount)
        if self._count < _WORDS_SAMPLED:
            self.forms.update(forms_in(description(item)))
        self._count += 1

    def write(self, draft: Draft, name: str) -> dict[str, Any]:
        earlier = number_records(draft.info) if "catalog" in draft.info else {}
        self._postings.write(draft, name)
        self._postings = PostingsWriter()  # frees their memory before the vectors need it
        records = {}
        for place, (column, numbers) in enumerate(self._numbers.items()):
            values, records[column] = numbers.finish(column, self._count, earlier.get(column))
            append_array(draft.path(f"{name}/{NUMBERS.format(place)}"), values, "<f8")
        return {"columns": dict(self._columns), "numbers": records}

"""One immutable run of a catalogue's items: their rows, vectors, keys and numbers."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpora.artifacts import Artifact
from corpora.catalog.cells import cell_text, number_in
from corpora.catalog.item import Item
from corpora.drafts import Draft
from corpora.progress import progress
from indexes.arrays import append_array, map_array, map_table
from indexes.codes import Mask
from indexes.segment import Segment
from indexes.writer import SegmentWriter
from retriever.items.intents import example_requests
from retriever.items.keys import keys_of, year_of
from retriever.items.postings import Postings, PostingsWriter
from retriever.items.thesaurus import Thesaurus, write_thesaurus
from retriever.items.words import forms_in
from retriever.models.encoding import TextEncoder

FOLDER = "catalog/"
_ROWS, _NUMBERS = "items.arrow", "numbers-{}.f64"
_SCHEMA = pa.schema([("item", pa.large_string())])
_AT_ONCE = 8192
_WORDS_SAMPLED = 30_000  # items
_RECALL = 0.95
_LINKS_DESCRIBED = 8

_decode = msgspec.json.Decoder(Item).decode


class Shelf:
    def __init__(self, artifact: Artifact, info: dict[str, Any]) -> None:
        name = info["name"]
        self.info, self.files = info, artifact.files_in(f"{name}/")
        self._items = map_table(artifact.path(f"{name}/{_ROWS}"))["item"]
        self.segment, self.postings = Segment.load(artifact, info), Postings(artifact, name)
        self.thesaurus = Thesaurus(artifact, name, info["width"])
        self._numbers = {
            column: map_array(artifact.path(f"{name}/{_NUMBERS.format(place)}"), "<f8")
            for place, column in enumerate(info["numbers"])
        }

    def __len__(self) -> int:
        return len(self.segment)

    def item(self, row: int) -> Item:
        return _decode(self._items[row].as_py())

    def items(self, keep: Mask) -> Iterator[Item]:
        for chunk in self._items.filter(keep).chunks:
            yield from map(_decode, chunk.to_pylist())

    def numbers(self, column: str) -> NDArray[np.float64]:
        """NaN where a cell is blank or no number."""
        return self._numbers[column] if column in self._numbers else np.full(len(self), np.nan)


def description(item: Item) -> str:
    """What the encoder reads. Short cells come first, since it stops at its limit."""
    cells = [cell_text(cell) for cell in item.attributes.values() if number_in(cell) is None]
    cells = [cell for cell in cells if "://" not in cell] or [
        name for _, name in item.links[:_LINKS_DESCRIBED]
    ]
    return ". ".join([item.title, *sorted(dict.fromkeys(cells), key=len)])


def write_shelf(
    draft: Draft, name: str, encoder: TextEncoder, copies: Sequence[tuple[Shelf, Mask]], new: Iterable[Item]
) -> dict[str, Any]:
    """Each copy is a shelf and the rows to keep of it, which are not encoded again. Returns the record."""
    vectors, facts = SegmentWriter(draft, name, encoder.replies(example_requests())[0]), _Facts()
    with draft.path(f"{name}/{_ROWS}").open("wb") as file, pa.ipc.new_file(file, _SCHEMA) as table:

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
        map_table(draft.path(f"{name}/{_ROWS}"))["item"],
        sum(keep.sum() for _, keep in copies),
        encoder,
        vectors,
    )
    return vectors.finish(_RECALL) | record


def _encode(items: pa.ChunkedArray, first: int, encoder: TextEncoder, vectors: SegmentWriter) -> None:
    with progress("Encoding", total=len(items) - first, unit="items") as bar:
        for start in range(first, len(items), _AT_ONCE):
            texts = [description(_decode(row)) for row in items.slice(start, _AT_ONCE).to_pylist()]
            vectors.add(encoder.replies(texts)[0])
            bar.update(len(texts))


class _Facts:
    """What filters and look-ups need."""

    def __init__(self) -> None:
        self._postings, self._count = PostingsWriter(), 0
        self._columns: Counter[str] = Counter()
        self.forms: Counter[str] = Counter()
        self._numbers: defaultdict[str, tuple[array[int], array[float]]] = defaultdict(
            lambda: (array("q"), array("d"))
        )

    def add(self, item: Item) -> None:
        self._postings.add_row(keys_of(item))
        cells = {"year": year} | item.attributes if (year := year_of(item)) else item.attributes
        self._columns.update(cells.keys())
        for column, cell in cells.items():
            if (number := number_in(cell)) is not None:
                self._numbers[column][0].append(self._count)
                self._numbers[column][1].append(number)
        if self._count < _WORDS_SAMPLED:
            self.forms.update(forms_in(description(item)))
        self._count += 1

    def write(self, draft: Draft, name: str) -> dict[str, Any]:
        self._postings.write(draft, name)
        self._postings = PostingsWriter()  # frees their memory before the vectors need it
        for place, (rows, numbers) in enumerate(self._numbers.values()):
            column = np.full(self._count, np.nan)
            column[np.asarray(rows)] = numbers
            append_array(draft.path(f"{name}/{_NUMBERS.format(place)}"), column, "<f8")
        counts = {column: len(rows) for column, (rows, _) in self._numbers.items()}
        return {"columns": dict(self._columns), "numbers": counts}

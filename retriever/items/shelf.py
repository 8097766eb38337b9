"""One immutable run of a catalogue's items: their rows, vectors, keys and numbers."""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from corpora.artifacts import Artifact
from corpora.catalog.item import Item
from indexes.arrays import map_array, map_table
from indexes.codes import Mask
from indexes.segment import Segment
from retriever.items.postings import Postings
from retriever.items.thesaurus import Thesaurus

FOLDER = "catalog/"
ROWS, NUMBERS = "items.arrow", "numbers-{}.f64"

decode_item = msgspec.json.Decoder(Item).decode


class Shelf:
    def __init__(self, artifact: Artifact, info: dict[str, Any]) -> None:
        name = info["name"]
        self.info, self.files = info, artifact.files_in(f"{name}/")
        self._items = map_table(artifact.path(f"{name}/{ROWS}"))["item"]
        self.segment, self.postings = Segment.load(artifact, info), Postings(artifact, name)
        self.thesaurus = Thesaurus(artifact, name, info["width"])
        self._numbers = {
            column: map_array(artifact.path(f"{name}/{NUMBERS.format(place)}"), "<f8").reshape(-1, 2)
            for place, column in enumerate(info["numbers"])
        }

    def __len__(self) -> int:
        return len(self.segment)

    def item(self, row: int) -> Item:
        return decode_item(self._items[row].as_py())

    def items(self, keep: Mask) -> Iterator[Item]:
        for chunk in self._items.filter(keep).chunks:
            yield from map(decode_item, chunk.to_pylist())

    def numbers(self, column: str) -> NDArray[np.float64]:
        """Each row's least and greatest value: NaN where a cell is blank or no number."""
        return self._numbers[column] if column in self._numbers else np.broadcast_to(np.nan, (len(self), 2))

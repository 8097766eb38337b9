"""An index's replies as of one commit. Rows are numbered through all its parts."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from corpora.artifacts import Artifact
from indexes.codes import Floats, Mask, Rows
from indexes.segment import NOTHING, Found
from retriever.engine.characters import load_personas
from retriever.engine.filters import Filters, Selection
from retriever.engine.part import Part
from retriever.models.replies import EncodedReplies


class Bank:
    def __init__(self, index: Artifact, earlier: Sequence[Part] = ()) -> None:
        """Those of the `earlier` parts that are still in the index are not loaded again."""
        self.index = index
        self.parts = [
            next((part for part in earlier if part.files == index.files_in(f"{info['name']}/")), None)
            or Part(index, info)
            for info in index.info["segments"]
        ]
        self.starts = list(accumulate(map(len, self.parts), initial=0))
        self.filters = Filters(self.parts, load_personas(index))
        self.has_prompts = any(part.prompts for part in self.parts)

    def __len__(self) -> int:
        return self.starts[-1]

    def search(
        self, queries: Floats, count: int, *, exact: bool = False, among: Selection | None = None
    ) -> list[Found]:
        """For each query, the replies with the highest first score."""
        by_part = [
            part.segment.search(queries, count, exact=exact, among=among[number].replies if among else None)
            for number, part in enumerate(self.parts)
        ]
        return [
            Found.merged([found[number] for found in by_part], self.starts, count)
            for number in range(len(queries))
        ]

    def search_prompts(self, turn: Floats, count: int, *, exact: bool, among: Selection | None) -> Found:
        """The replies of the prompts that are most like a turn. A reply comes once for each such prompt."""
        by_part = []
        for number, part in enumerate(self.parts):
            found = NOTHING
            if part.prompts:
                subset = among[number].prompts if among else None
                (found,) = part.prompts.segment.search(turn[None], count, exact=exact, among=subset)
                found = Found(part.prompts.owners[found.rows], found.scores)
            by_part.append(found)
        return Found.merged(by_part, self.starts, count)

    def encoded(self, rows: Rows) -> EncodedReplies:
        """Of one or more rows, in ascending order."""
        return EncodedReplies.join([part.encoded.take(own) for part, own in self._by_part(rows)])

    def scores(self, query: Floats, rows: Rows) -> Floats:
        """The first scores of one or more rows, in ascending order."""
        return np.concatenate(
            [part.segment.codes.scan(query[None], own)[0] for part, own in self._by_part(rows)]
        )

    def _by_part(self, rows: Rows) -> Iterator[tuple[Part, Rows]]:
        runs = zip(self.parts, self.starts, pairwise(rows.searchsorted(self.starts)), strict=False)
        return ((part, rows[first:last] - start) for part, start, (first, last) in runs if first < last)

    def passes(self, rows: Rows, among: Selection | None) -> Mask:
        """Which of the `rows`, in ascending order, a selection allows."""
        if among is None or not len(rows):
            return np.ones(len(rows), np.bool_)
        runs = np.split(rows, rows.searchsorted(self.starts[1:-1]))
        return np.concatenate(
            [own.replies.mask[run - start] for own, run, start in zip(among, runs, self.starts, strict=False)]
        )

    def locate(self, row: int) -> tuple[Part, int]:
        number = bisect_right(self.starts, row) - 1
        return self.parts[number], row - self.starts[number]

    def text(self, row: int) -> str:
        part, own_row = self.locate(row)
        return part.text(own_row)

    def id_and_metadata(self, row: int) -> tuple[str, dict[str, Any]]:
        part, own_row = self.locate(row)
        return part.id_and_metadata(own_row)

    def texts(self) -> Iterator[str]:
        for part in self.parts:
            for chunk in part.table["text"].chunks:
                yield from chunk.to_pylist()

"""Changes the list of an index's parts. A part that changes is written anew, so nothing removed lingers."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from corpora.drafts import Draft, change_artifact
from indexes.writer import left_separate
from retriever.engine.bank import Bank
from retriever.engine.limits import RECALL_TARGET
from retriever.engine.part_writer import write_part
from retriever.models.model import Model


class Change:
    """Clear `keep` for the rows that go, set `new`, then `write`."""

    def __init__(self, bank: Bank, draft: Draft) -> None:
        self.bank, self.draft = bank, draft
        self.keep = [np.ones(len(part), np.bool_) for part in bank.parts]
        self.new = pa.table({})

    def write(self, *, merge_all: bool = False) -> None:
        info, sizes = self.draft.info, [int(keep.sum()) for keep in self.keep]
        if "recall_target" not in info:  # formats 1 and 2 have it only where it was used
            info["recall_target"] = info["segments"][0]["search"].get("recall_target", RECALL_TARGET)
        separate = 0 if merge_all else left_separate(sizes, len(self.new))
        pairs = list(zip(self.bank.parts, self.keep, strict=True))
        segments = [
            part.info if keep.all() else write_part(self.draft, self.model, [(part, keep)])
            for part, keep in pairs[:separate]
            if keep.any()
        ]
        if sum(sizes[separate:]) + len(self.new):
            copies = [(part, keep) for part, keep in pairs[separate:] if keep.any()]
            segments.append(write_part(self.draft, self.model, copies, self.new.to_batches(), len(self.new)))
        for part in self.bank.parts:
            if part.info not in segments:
                self.draft.drop(f"{part.info['name']}/")
        info.update(segments=segments, replies=sum(sizes) + len(self.new))

    @cached_property
    def model(self) -> Model:
        return Model(self.bank.index)


@contextmanager
def change_index(folder: str | Path) -> Iterator[Change]:
    with change_artifact(folder, "index") as (index, draft):
        yield Change(Bank(index), draft)


def compact_index(folder: str | Path) -> dict[str, Any]:
    """Merge all the parts into one, which is the quickest to search."""
    with change_index(folder) as change:
        change.write(merge_all=len(change.bank.parts) > 1)
    return {name: change.draft.info[name] for name in ("replies", "segments")}

"""One turn: read the conversation, search the index, re-rank, and leave out repeats."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpora.artifacts import open_artifact
from corpora.errors import InputError
from corpora.repeats import Said
from indexes.codes import best
from indexes.segment import Segment
from retriever.engine.bank import Bank
from retriever.engine.limits import MOST_REPLIES, SHORTLIST
from retriever.models.checks import as_texts
from retriever.models.model import Model


@dataclass(frozen=True, slots=True)
class Reply:
    id: str
    text: str
    score: float
    items: tuple[Any, ...] = ()


class Engine:
    """Answers from an index, with the model that the index carries. Threads may share one."""

    def __init__(self, model: Model) -> None:
        self.model = model
        (info,) = model.artifact.info["segments"]
        self.segment = Segment.load(model.artifact, info)
        self.bank = Bank(model.artifact, info, self.segment.codes)

    @classmethod
    def load(cls, path: str | Path, *, float32: bool = False, rerank: bool = True) -> "Engine":
        """Open a folder made by `retriever index`. The options are those of `Model.load`."""
        return cls(Model(open_artifact(path, "index"), float32=float32, rerank=rerank))

    def __len__(self) -> int:
        return len(self.segment)

    def reply(
        self, history: Sequence[str], *, persona: Sequence[str] | None = None, k: int = 5, exact: bool = False
    ) -> list[Reply]:
        """The `k` best replies, best first; fewer only if the index has no more that are unsaid.

        `history` is oldest first and ends with the partner's turn. `exact` scans every stored vector.
        """
        if not 1 <= k <= MOST_REPLIES:
            raise InputError(f"k is {k}. Ask for 1 to {MOST_REPLIES:,} replies.")
        history = as_texts(history, "history")
        context, said = self.model.read(history, persona), Said(history)
        wanted = max(SHORTLIST, k)
        while True:
            rows, _ = self.segment.search(context.query, wanted, exact=exact)
            scores = self.model.match(context, self.bank.encoded, rows)
            order = best(scores, len(scores))
            replies = []
            for row, score in zip(rows[order].tolist(), scores[order].tolist(), strict=True):
                if (text := self.bank.text(row)) not in said:
                    replies.append(Reply(self.bank.id(row), text, score))
                    if len(replies) == k:
                        return replies
            if wanted >= len(self):
                return replies
            wanted *= 2

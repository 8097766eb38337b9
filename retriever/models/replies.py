"""Replies as the model needs them: a stored vector and token ids for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indexes.codes import Codes, Rows


@dataclass(frozen=True)
class EncodedReplies:
    codes: Codes
    tokens: NDArray[Any]  # end to end
    offsets: Rows  # where each reply's tokens start, and where the last one's end

    @classmethod
    def of(cls, codes: Codes, tokens: NDArray[Any], lengths: Rows) -> "EncodedReplies":
        return cls(codes, tokens, np.concatenate([[0], np.cumsum(lengths)]))

    @classmethod
    def join(cls, runs: Sequence["EncodedReplies"]) -> "EncodedReplies":
        if len(runs) == 1:
            return runs[0]
        values, scales, tokens, lengths = map(
            np.concatenate, zip(*((*run.codes, run.tokens, run.lengths) for run in runs), strict=True)
        )
        return cls.of(Codes(values, scales), tokens, lengths)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Rows:
        return self.offsets[1:] - self.offsets[:-1]

    def take(self, rows: Rows) -> "EncodedReplies":
        return self.of(self.codes.take(rows), *self.tokens_of(rows))

    def tokens_of(self, rows: Rows) -> tuple[NDArray[Any], Rows]:
        """The rows' token ids, end to end, and their lengths."""
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        ends = lengths.cumsum()
        return self.tokens[np.arange(ends[-1]) + (starts + lengths - ends).repeat(lengths)], lengths

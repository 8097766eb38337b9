"""The lines of a bank that rest on a fact or serve a goal, by predicate and by kind of goal."""

import json
import logging
from collections import defaultdict
from collections.abc import Hashable
from functools import lru_cache
from itertools import chain

import numpy as np

from corpora.names import name_key
from indexes.codes import Rows
from retriever.engine.bank import Bank
from retriever.grounding.claims import as_name
from retriever.grounding.lines import COLUMNS, Line

_PLAIN_KEPT = 1 << 14

logger = logging.getLogger(__name__)


class Marked:
    def __init__(self, bank: Bank) -> None:
        self._bank, self._names, self._lines = bank, set[str](), dict[int, Line]()
        self._plain = lru_cache(_PLAIN_KEPT)(lambda row: Line(bank.text(row), (), "", "", self._names))
        for part, start in zip(bank.parts, bank.starts, strict=False):
            rows = np.unique(np.concatenate([part.braced, *map(part.labels.rows_with_any, COLUMNS)]))
            table = part.table.select(["text", "metadata"]).take(rows).to_pydict()
            for row, text, cells in zip(rows.tolist(), *table.values(), strict=True):
                self._lines[start + row] = Line.of(text, json.loads(cells or "{}"), self._names)
        groups: defaultdict[Hashable, list[int]] = defaultdict(list)
        for row, line in self._lines.items():
            for key in {*line.by_predicate, *line.facts} if line.by_predicate else [(name_key(line.goal),)]:
                groups[key].append(row)
        self._groups = {key: np.array(rows) for key, rows in groups.items()}
        real = [line for line in self._lines.values() if not line.is_frame]
        values = {
            *(line.topic for line in real),
            *chain(*(fact[::2] for line in real for fact in line.facts)),
        }
        self._names.update(filter(None, map(as_name, values)))
        self._owes_warning = not self._groups.keys() - {("",)}
        self.is_whole = len(self._lines) > 0.9 * len(bank)  # hardly a line is plain

    def warn_if_none(self) -> None:
        if self._owes_warning:
            self._owes_warning = False
            logger.warning(
                "No line of the index has slots, so a fact or a goal is only said if a line has it as it "
                "stands. `retriever index --frames` adds lines that fit any."
            )

    def line(self, row: int) -> Line:
        return self._lines.get(row) or self._plain(row)

    def resting_on(self, key: Hashable) -> Rows:
        """On a fact, or on any whose predicate has that skeleton."""
        return self._groups.get(key, np.empty(0, np.int64))

    def serving(self, kind: str) -> Rows:
        """Those that state no fact."""
        return self._groups.get((name_key(kind),), np.empty(0, np.int64))

"""The limits that a user has typed so far. They stand until they are replaced or lifted."""

import re
from dataclasses import dataclass, field
from math import isnan

from retriever.items.catalog import Catalog
from retriever.items.limits import NONE_OF, Limit
from retriever.items.linker import Linked
from retriever.items.spoken_limits import comparisons, spoken_limits

_LIFTS = re.compile(
    r"\b(?:any (?:price|length|year)|no (?:limits?|budget)|start (?:over|again)"
    r"|(?:forget|drop|ignore|never mind)(?: \w+){0,2} (?:limits?|budget|price|length)"
    r"|(?:price|length|budget) (?:doesnt|does not) matter)\b"
)


@dataclass
class Standing:
    _ranges: dict[str, list[Limit]] = field(default_factory=dict)  # by column
    _compared: dict[str, list[Limit]] = field(default_factory=dict)  # "shorter", until the subject changes
    _ruled_out: set[str] = field(default_factory=set)
    extreme: tuple[str, int] | None = None  # for "the cheapest": a column, and -1 or 1
    columns: list[str] = field(default_factory=list)  # that the last message set a limit on
    has_changed: bool = False  # with the last message

    def limits(self) -> list[Limit]:
        ruled_out = [Limit("", NONE_OF, keys=tuple(sorted(self._ruled_out)))] * bool(self._ruled_out)
        return [
            limit for own in (*self._ranges.values(), *self._compared.values(), ruled_out) for limit in own
        ]

    def rule(self, key: str, is_out: bool) -> None:
        (self._ruled_out.add if is_out else self._ruled_out.discard)(key)

    def hear(self, catalog: Catalog, linked: Linked, focus: tuple[int, ...]) -> str:
        """Returns the message without its titles and ranges."""
        words = " ".join(linked.free_forms())
        ranges, rest = spoken_limits(linked.without().text, catalog.units)
        self.has_changed = bool(self.limits() and _LIFTS.search(words))
        if self.has_changed:
            self._ranges, self._compared, self._ruled_out = {}, {}, set()
        if linked.entities or linked.items:
            self._compared, self.extreme = {}, None
        self.columns = list(dict.fromkeys(limit.column for limit in ranges))
        for column in self.columns:
            self._ranges[column] = [limit for limit in ranges if limit.column == column]
            self._compared.pop(column, None)
        than = linked.items[0].rows if linked.items else focus
        for column, degree in comparisons(words, catalog.units):
            if degree in ("least", "most"):
                self.extreme, self._compared = (column, -1 if degree == "least" else 1), {}
            elif column in self.columns or not than or isnan(own := catalog.numbers(column)[than[0]].mean()):
                continue
            else:
                self._compared[column] = [Limit(column, "<" if degree == "less" else ">", float(own))]
            self.columns.append(column)
        self.has_changed |= bool(self.columns)
        return rest

"""From triples to each item's links."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from corpora.catalog.item import Link

_MOST_LINKS = 200


class Graph:
    def __init__(self, triples: Iterable[tuple[str, str, str]]) -> None:
        self._out: defaultdict[str, list[Link]] = defaultdict(list)
        self._in: defaultdict[str, list[Link]] = defaultdict(list)
        for head, relation, tail in triples:
            if head != tail:
                self._out[head].append((relation, tail))
                self._in[tail].append((f"{relation} of", head))

    def __contains__(self, node: str) -> bool:
        return node in self._out or node in self._in

    def links(self, node: str, item_title: Callable[[str], str | None]) -> list[Link]:
        """Its edges in both directions, then those of its neighbours that are not items themselves."""
        near = (self._out.get(node, []) + self._in.get(node, []))[:_MOST_LINKS]
        far = [
            (f"{first}/{second}", further)
            for first, other in near
            if item_title(other) is None
            for second, further in self._out.get(other, [])[:_MOST_LINKS]
            if item_title(further) is None
        ]
        named = ((relation, item_title(other) or other) for relation, other in near + far)
        return list(dict.fromkeys(named))[:_MOST_LINKS]

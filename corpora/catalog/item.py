"""What every catalogue is read into."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Link = tuple[str, str]  # a relation and the name of an entity


@dataclass(slots=True)
class Item:
    id: str
    title: str
    attributes: dict[str, Any] = field(default_factory=dict)  # none is blank
    links: list[Link] = field(default_factory=list)
    graph_id: str | None = None  # its node in a published graph, by which dialogues may name it too
    praise: list[str] = field(default_factory=list)  # sentences of its reviews, the clearest first
    blame: list[str] = field(default_factory=list)


class Review(NamedTuple):
    text: str
    rating: float | None  # on any scale where more is better


class Listing(NamedTuple):
    """A catalogue as it is read. `items` can be gone through once."""

    items: Iterable[Item]
    reviews: dict[str, list[Review]]  # by item id

"""What an engine is asked, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from retriever.engine.filters import Selection
from retriever.engine.limits import SHORTLIST
from retriever.items.limits import Limit
from retriever.recommendation.ranking import Recommended


@dataclass(frozen=True, slots=True)
class Query:
    """`history` is oldest first and ends with the partner's turn."""

    history: Sequence[str]
    _: KW_ONLY
    persona: Sequence[str] | None = None  # with a character, it adds to the stored one
    k: int = 5
    character: str | None = None
    where: Mapping[str, Any] | None = None  # a value, or a list of them, for each column
    exact: bool = False  # scan every stored vector
    allow_repeats: bool = False
    stored_persona: bool = True  # False takes a character's lines without its persona
    explain: bool = False
    profile: Sequence[str] | None = None  # sentences about the user, which bear on the choice of items
    recommend: bool | None = None  # None leaves it to the engine whether this turn offers an item


@dataclass(frozen=True)
class Turn:
    """A query that has been checked against an index."""

    query: Query
    history: list[str]
    persona: list[str]
    among: Selection | None
    profile: list[str]
    limits: list[Limit]

    @property
    def shortlist(self) -> int:
        return max(SHORTLIST, self.query.k)


@dataclass(frozen=True, slots=True)
class Reply:
    id: str
    text: str
    score: float
    items: tuple[Recommended, ...] = ()
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)


@dataclass(frozen=True, slots=True)
class Answer:
    replies: list[Reply]
    milliseconds: dict[str, float]  # to encode and to search, with the rest of its batch; and to re-rank
    drew_on: list[str | None] | None = None  # if explained: for each reply, a persona sentence

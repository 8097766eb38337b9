"""What training and evaluation read from a corpus. Plain Python, so that they need no Polars."""

from collections.abc import Callable
from dataclasses import dataclass

from corpora.grounds import Fact, Grounds


@dataclass(frozen=True, slots=True)
class Example:
    """One turn to predict. `persona` is the responder's; `candidates`, if any, include the response."""

    dialogue: int
    persona: tuple[str, ...]
    history: tuple[str, ...]
    response: str
    candidates: tuple[str, ...] = ()
    forum: str | None = None
    grounds: Grounds | None = None
    goal_path: tuple[int | None, ...] = ()  # with grounds: the goal of each turn, the response's last
    facts: tuple[Fact, ...] = ()  # that the response rests on

    @property
    def goal(self) -> int | None:
        return self.goal_path[-1] if self.goal_path else None


@dataclass(frozen=True)
class Shard:
    """Examples that stay on disk until `load` is called. `name` changes when they do."""

    name: str
    size: int
    load: Callable[[], list[Example]]

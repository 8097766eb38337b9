"""What training and evaluation read from a corpus. Plain Python, so that they need no Polars."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Example:
    """One turn to predict. `persona` is the responder's; `candidates`, if any, include the response."""

    dialogue: int
    persona: tuple[str, ...]
    history: tuple[str, ...]
    response: str
    candidates: tuple[str, ...] = ()

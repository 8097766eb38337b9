"""Results on stdout."""

import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from retriever import Reply

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")


def printable(text: str) -> str:
    """One line that a terminal shows and does not obey."""
    return _CONTROL.sub(" ", text)


def spoken(reply: "Reply") -> str:
    """With the reason for each item that it offers, unless it gives that itself."""
    untold = [
        f"{item.title}: {item.because}"
        for item in reply.items
        if item.because and item.because not in reply.text
    ]
    return printable(reply.text + (f"  [{'; '.join(untold)}]" if untold else ""))


def grounds(reply: "Reply") -> str:
    """The goal that it serves and the fact that it states."""
    notes = [f"goal {reply.goal.number}: {reply.goal.kind}"] if reply.goal else []
    notes += [" | ".join(reply.fact)] if reply.fact else []
    return printable(f"  [{'; '.join(notes)}]") if notes else ""


def show(record: dict[str, Any], as_json: bool) -> None:
    print(json.dumps(record) if as_json else "\n".join(_lines(record, "")))


def _lines(record: dict[str, Any], indent: str) -> Iterator[str]:
    for name, value in record.items():
        parts = value if isinstance(value, list) else [value]
        if parts and isinstance(parts[0], dict):
            yield f"{indent}{name}:"
            for part in parts:
                yield from _lines(part, indent + "  ")
        elif value is not None:
            yield printable(f"{indent}{name}: {', '.join(map(str, parts))}")

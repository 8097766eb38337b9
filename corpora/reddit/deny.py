"""The authors and subreddits that a corpus must not hold."""

import re
from dataclasses import dataclass
from pathlib import Path

from corpora.errors import InputError
from corpora.text import numbered_lines

_ENTRY = re.compile(
    r"(?:(?:https?://)?(?:\w+\.)?reddit\.com)?/?(?:(?P<kind>u|user|r)/)?(?P<name>[a-z0-9_.-]+)/?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class DenyList:
    """Names are in lower case."""

    authors: tuple[str, ...] = ()
    subreddits: tuple[str, ...] = ()


def parse_name(text: str) -> tuple[str | None, str] | None:
    """From `u/name`, `r/name`, `name` or an address: "u", "r" or None, and the name in lower case."""
    match = _ENTRY.fullmatch(text.strip())
    return match and (match["kind"] and match["kind"][0].lower(), match["name"].lower())


def read_deny_list(path: Path | None) -> DenyList:
    """A bare name denies both the author and the subreddit, since leaving too much out harms no one."""
    authors, subreddits = set(), set()
    for number, line in numbered_lines(path) if path else ():
        for entry in filter(str.strip, re.split(r"[,;\t]", line.partition("#")[0])):
            parsed = parse_name(entry.strip().strip('"'))
            if not parsed:
                raise InputError(
                    f"{path}, line {number}: {entry.strip()[:60]!r} is not a name. "
                    "Write u/NAME or r/NAME, one a line, and start a comment with #."
                )
            kind, name = parsed
            if kind != "r":
                authors.add(name)
            if kind != "u":
                subreddits.add(name)
    return DenyList(tuple(sorted(authors)), tuple(sorted(subreddits)))

"""The time of day, which a greeting must get right."""

import re
from functools import lru_cache

_PARTS = (
    (r"morning|早[啊呀上安晨]|^早\b|上午", range(4, 12)),
    (r"afternoon|\bnoon|[中下]午", range(11, 19)),
    (r"evening|night|晚[上安]", (*range(17, 24), *range(4))),
)
_CLOCK = re.compile(r"(?<!\d)(\d\d?)(?:[:：]\d\d ?([ap])?| ?([ap])\.?m\b)", re.IGNORECASE)


@lru_cache(maxsize=4096)
def _hours_named(text: str) -> frozenset[int]:
    return frozenset(
        hour for words, hours in _PARTS if re.search(words, text, re.IGNORECASE) for hour in hours
    )


def is_untimely(greeting: str, situation: str) -> bool:
    """Whether it names a part of the day, and the situation gives another."""
    if not (named := _hours_named(greeting)):
        return False
    now = _hours_named(situation)
    if clock := _CLOCK.search(situation):
        hour, half = int(clock[1]), (clock[2] or clock[3] or "").lower()
        now = (
            frozenset([hour % 12 + 12 * (half == "p") if half else hour])
            if half or hour > 12 or not now
            else now
        )
    return bool(now) and now.isdisjoint(named)

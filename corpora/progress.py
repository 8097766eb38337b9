"""Progress bars, all on stderr so that stdout holds only results."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(
    label: str, items: Iterable[Any] | None = None, *, total: int | None = None, unit: str = "", done: int = 0
) -> Any:
    """A tqdm bar that stays hidden for quick work."""
    return tqdm(
        items,
        label,
        total,
        unit=f" {unit}",
        unit_scale=True,
        initial=done,
        delay=1,
        mininterval=1,
        smoothing=0.05,
    )

"""The cores and threads that this process may use."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache
from itertools import chain
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES_ARE_BUSY = ContextVar("CORES_ARE_BUSY", default=False)  # set by a thread that should do its own work


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def thread_pool(name: str, size: int | None = None) -> ThreadPoolExecutor:
    """The one pool of that name, with a thread for each core unless a size is given."""
    return ThreadPoolExecutor(size or core_count(), name)


def spread(work: Callable[[Item], Result], items: Sequence[Item], pool: str = "spread") -> Iterator[Result]:
    """`map` over the cores, for work that releases the interpreter's lock.

    Work that itself spreads needs a `pool` of its own, or it would wait for the threads that it holds.
    """
    if len(items) <= 1 or CORES_ARE_BUSY.get():
        return map(work, items)
    others = thread_pool(pool).map(work, items[1:])
    return chain([work(items[0])], others)  # the first here, while the pool's threads wake


if hasattr(os, "register_at_fork"):  # a child has none of its parent's threads
    os.register_at_fork(after_in_child=thread_pool.cache_clear)

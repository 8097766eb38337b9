"""The cores and threads that this process may use."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def thread_pool(name: str, size: int | None = None) -> ThreadPoolExecutor:
    """The one pool of that name, with a thread for each core unless a size is given."""
    return ThreadPoolExecutor(size or core_count(), name)


if hasattr(os, "register_at_fork"):  # a child has none of its parent's threads
    os.register_at_fork(after_in_child=thread_pool.cache_clear)

"""Where tasks run: in this process, on this machine's cores, or on a Ray cluster."""

import logging
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, contextmanager
from threading import Thread
from typing import Any, NamedTuple

from corpora.errors import InputError

_ONE_THREAD = {"POLARS_MAX_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Workers(NamedTuple):
    size: int
    submit: Callable[..., Future[Any]]


def open_workers(count: int | None, ray: str | None) -> AbstractContextManager[Workers]:
    """`count` processes, or one for each core; or the cluster at the address `ray`."""
    return _cluster(ray) if ray else _processes(count)


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


def _run_here(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    future: Future[Any] = Future()
    future.set_result(function(*arguments))
    return future


@contextmanager
def _processes(count: int | None) -> Iterator[Workers]:
    import polars as pl  # not above: a worker must set its limits before Polars starts

    count = count or pl.thread_pool_size()  # which heeds a container's CPU limit
    if count == 1:
        yield Workers(1, _run_here)
        return
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield Workers(count, pool.submit)
    except BrokenProcessPool:
        raise InputError(
            "A worker was killed, perhaps for lack of memory. Run this again with fewer --workers."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    os.environ.update(_ONE_THREAD)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    try:
        import ray
    except ImportError:
        raise InputError("--ray needs Ray. Run `pip install 'persona-retriever[ray]'`.") from None
    try:
        ray.init(
            address, runtime_env={"env_vars": _ONE_THREAD}, logging_level=logging.ERROR, log_to_driver=False
        )
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise InputError(
            f"No Ray cluster answers at {address} ({error}). Give the one that `ray start --head` printed."
        ) from None

    call: Any = ray.remote(scheduling_strategy="SPREAD")(_call)

    def submit(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        # Through one remote function, so that a task's own is not exported anew at each call.
        future: Future[Any] = call.remote(function, *arguments).future()
        return future

    try:
        yield Workers(max(1, int(ray.cluster_resources().get("CPU", 1))), submit)
    finally:
        ray.shutdown()

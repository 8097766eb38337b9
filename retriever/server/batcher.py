"""Runs the engine off the event loop. A free thread takes what is waiting, so a lone request goes alone."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from threading import Condition, Thread
from time import perf_counter
from typing import Any, NamedTuple, TypeVar

from corpora.cores import CORES_ARE_BUSY
from corpora.errors import InputError
from retriever.engine.engine import Engine
from retriever.engine.queries import Answer, Query, Turn
from retriever.engine.turns import Snapshot
from retriever.server import limits, metrics
from retriever.server.errors import overloaded

Result = TypeVar("Result")

_MOST_THREADS = 4  # more would only queue for the interpreter's lock
_MOST_TOGETHER = 32
_SEND_SECONDS = 0.0004  # for each answer
_MOST_CHARACTERS = 50_000  # of a batch, so that long texts don't hold up many short ones


class _Job(NamedTuple):
    work: Callable[[Snapshot], Any]  # those that return a turn are then answered together
    size: int
    arrived: float
    future: "asyncio.Future[Any]"


class Batcher:
    def __init__(self, engine: Engine, cores: int) -> None:
        self.engine, self._threads, self._running = engine, min(cores, _MOST_THREADS), 0
        self._fills_cores = self._threads == cores
        self._waiting: deque[_Job] = deque()
        self._changed = Condition()
        for _ in range(self._threads):
            Thread(target=self._serve, daemon=True).start()

    async def answer(
        self, queries: Sequence[Query], check: Callable[[Snapshot, Query], Turn] = Snapshot.check
    ) -> list[Answer | InputError]:
        futures = self._submit([(partial(_checked, check, query), _size(query)) for query in queries])
        return [await futures[0]] if len(futures) == 1 else await asyncio.gather(*futures)

    async def run(self, work: Callable[[Snapshot], Result]) -> Result:
        """Any other work on the index, in its turn and alone."""
        result: Result | InputError = await self._submit([(work, _MOST_CHARACTERS)])[0]
        if isinstance(result, InputError):
            raise result
        return result

    def _submit(self, work: Sequence[tuple[Any, int]]) -> "list[asyncio.Future[Any]]":
        now, loop = perf_counter(), asyncio.get_running_loop()
        jobs = [_Job(*pair, now, loop.create_future()) for pair in work]
        with self._changed:
            is_late = self._waiting and now - self._waiting[0].arrived > limits.WAIT_SECONDS
            if is_late or len(self._waiting) + len(jobs) > limits.WAITING:
                raise overloaded()
            self._waiting += jobs
            self._changed.notify_all()
        return [job.future for job in jobs]

    def _serve(self) -> None:
        jobs: list[_Job] = []
        while True:
            jobs = self._take(jobs)
            CORES_ARE_BUSY.set(self._fills_cores and _requests(jobs) > 1)
            metrics.BATCH_SIZE.observe(len(jobs))
            metrics.QUEUE_SECONDS.observe(perf_counter() - jobs[0].arrived)
            jobs[0].future.get_loop().call_soon_threadsafe(_settle, jobs, self._results(jobs))

    def _take(self, finished: list[_Job]) -> list[_Job]:
        with self._changed:
            share = min(_MOST_TOGETHER, (self._running + len(self._waiting)) // self._threads)
            self._running -= len(finished)
            # Sending those answers needs a core anyway, and the next batch fills meanwhile.
            if (answers := _requests(finished)) > 1:
                self._changed.wait_for(lambda: len(self._waiting) >= share, answers * _SEND_SECONDS)
            self._changed.wait_for(self._waiting.__len__)
            jobs = [self._waiting.popleft()]
            size = jobs[0].size
            while self._waiting and len(jobs) < _MOST_TOGETHER:
                if (size := size + self._waiting[0].size) >= _MOST_CHARACTERS:
                    break
                jobs.append(self._waiting.popleft())
            self._running += len(jobs)
        return jobs

    def _results(self, jobs: list[_Job]) -> list[Any]:
        """One for each job. A job's failure is its own."""
        try:
            started, index = perf_counter(), self.engine.index.current()
            results = [_attempt(job.work, index) for job in jobs]
            turns = {number: turn for number, turn in enumerate(results) if isinstance(turn, Turn)}
            for number, answer in zip(turns, index.answer(list(turns.values())), strict=True):
                answer.milliseconds["queue"] = 1000 * (started - jobs[number].arrived)
                results[number] = answer
        except Exception as error:
            return [error] if len(jobs) == 1 else [self._results([job])[0] for job in jobs]
        return results


def _requests(jobs: list[_Job]) -> int:
    return len({job.arrived for job in jobs})


def _checked(check: Callable[[Snapshot, Query], Turn], query: Query, index: Snapshot) -> Turn:
    return check(index, query)


def _attempt(work: Callable[[Snapshot], Any], index: Snapshot) -> Any:
    try:
        return work(index)
    except InputError as error:
        return type(error)(str(error))  # without its traceback, which would keep the index mapped


def _settle(jobs: list[_Job], results: list[Any]) -> None:
    for job, result in zip(jobs, results, strict=True):
        if job.future.cancelled():
            continue
        if isinstance(result, Exception) and not isinstance(result, InputError):
            job.future.set_exception(result)
        else:
            job.future.set_result(result)


def _size(query: Query) -> int:
    """An exact scan or an explanation costs many plain turns."""
    is_costly = query.exact or query.explain
    return (
        sum(map(len, (*query.history, *(query.persona or ()), *(query.profile or ()))))
        + is_costly * _MOST_CHARACTERS // 4
    )

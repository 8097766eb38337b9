"""Stages of tasks whose results are kept on disk, so that a killed run goes on where it stopped."""

import json
import secrets
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from xxhash import xxh3_64_hexdigest

from corpora.progress import progress
from corpora.workers import Workers

Task = TypeVar("Task")


class Done(NamedTuple):
    path: Path  # the file that the task wrote
    result: Any


@dataclass(frozen=True)
class Job:
    """Every worker can reach `folder`."""

    folder: Path
    workers: Workers

    def within(self, *inputs: object) -> "Job":
        """For stages that depend on `inputs`: results are taken up again only while those stay the same."""
        return Job(self.folder / xxh3_64_hexdigest(repr(inputs).encode()), self.workers)

    def run(self, stage: str, function: Callable[[Task, Path], Any], tasks: Iterable[Task]) -> Iterator[Done]:
        """Call `function(task, path)`, which writes `path` and returns JSON data. Results are in order."""
        folder = self.folder / stage
        folder.mkdir(parents=True, exist_ok=True)
        total = folder / "total.json"
        if total.exists():  # so a finished dump is not unpacked again just to count its blocks
            paths = [folder / str(number) for number in range(_recall(total))]
            if all(map(Path.exists, paths)):
                yield from (_finish(path, None) for path in paths)
                return
        pending: deque[tuple[Path, Future[Any] | None]] = deque()
        count = 0
        for count, task in enumerate(progress(stage[0].upper() + stage[1:], tasks, unit="parts"), 1):
            path = folder / str(count - 1)
            is_done = path.exists() and _result_file(path).exists()
            pending.append((path, None if is_done else self.workers.submit(_work, function, task, path)))
            if len(pending) > self.workers.size + 1:
                yield _finish(*pending.popleft())
        while pending:
            yield _finish(*pending.popleft())
        _note(total, count)


def _work(function: Callable[[Task, Path], Any], task: Task, path: Path) -> None:
    staged = _staged(path)
    result = function(task, staged)
    staged.replace(path)
    _note(_result_file(path), result)


def _finish(path: Path, future: Future[Any] | None) -> Done:
    if future:
        future.result()
    return Done(path, _recall(_result_file(path)))


def _result_file(path: Path) -> Path:
    return path.with_suffix(".json")


def _staged(path: Path) -> Path:
    # A name of its own, since a worker of a killed run may still be at the same task.
    return path.with_suffix(f".{secrets.token_hex(4)}.partial")


def _note(path: Path, value: Any) -> None:
    staged = _staged(path)
    staged.write_text(json.dumps(value))
    staged.replace(path)


def _recall(path: Path) -> Any:
    return json.loads(path.read_bytes())

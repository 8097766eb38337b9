"""Follows an index's folder, so that a change counts from the moment it is committed."""

import logging
from concurrent.futures import Executor
from pathlib import Path
from time import monotonic
from typing import Any

from corpora.artifacts import between_commits, commit_stamp, open_artifact
from corpora.cores import thread_pool
from retriever.engine.bank import Bank
from retriever.engine.turns import Snapshot
from retriever.models import files
from retriever.models.model import Model
from retriever.recommendation.recommender import Recommender

_RETRY_SECONDS = 2

logger = logging.getLogger(__name__)


class LiveIndex:
    def __init__(self, folder: Path, **model_options: Any) -> None:
        self._model_options, self._retry_at = model_options, 0.0
        self.problem: str | None = None  # why the latest commit is not the one in use
        self._stamp = self._failed_stamp = commit_stamp(folder)
        self._snapshot = _loader().submit(between_commits, folder, lambda: self._load(folder, None)).result()
        self.folder = folder.absolute()  # not resolved: a link may be pointed at another index

    def current(self) -> Snapshot:
        """While a commit is being loaded, callers wait: the earlier state may hold removed replies."""
        if self.problem or commit_stamp(self.folder) != self._stamp:
            _loader().submit(self._follow).result()
        return self._snapshot

    def _follow(self) -> None:
        stamp = commit_stamp(self.folder)
        if stamp == self._stamp:
            self.problem = None
            return
        if stamp == self._failed_stamp and monotonic() < self._retry_at:
            return
        try:
            self._snapshot = between_commits(self.folder, lambda: self._load(self.folder, self._snapshot))
            self._stamp, self.problem = stamp, None
        except Exception as error:  # such as a copy that is under way
            if str(error) != self.problem:
                logger.warning("Still answering from the index as it was. %s", error)
            self.problem, self._failed_stamp, self._retry_at = str(error), stamp, monotonic() + _RETRY_SECONDS

    def _load(self, folder: Path, earlier: Snapshot | None) -> Snapshot:
        index = open_artifact(folder, "index", checked=earlier.bank.index if earlier else None)
        bank = Bank(index, earlier.bank.parts if earlier else ())
        if earlier and earlier.bank.index.files_in(files.FOLDER) != index.files_in(files.FOLDER):
            earlier = None
        model = earlier.model if earlier else Model(index, **self._model_options)
        if model.device == "cuda":
            for part in bank.parts:
                part.segment.copy_to_gpu()
        if "catalog" not in index.info:
            return Snapshot(model, bank)
        return Snapshot(
            model, bank, recommender=Recommender(index, model, earlier.recommender if earlier else None)
        )


def _loader() -> Executor:
    """Always the same thread: allocators keep what a thread has freed for that thread to use again."""
    return thread_pool("loader", 1)

"""Puts a catalogue, or a whole recommender, into a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from corpora.artifacts import Artifact, open_artifact
from corpora.catalog.read import read_catalog
from corpora.drafts import Draft, write_artifact
from retriever.items import shelf
from retriever.items.stocking import write_catalog
from retriever.models.files import copy_compact
from retriever.models.model import Model
from retriever.recommendation import head
from retriever.recommendation.recommender import Recommender


def copy_recommender(source: Artifact, draft: Draft) -> None:
    for name in source.files_in(shelf.FOLDER) | source.files_in(head.FOLDER):
        draft.adopt(name, source.path(name))
    draft.info.update({key: source.info[key] for key in ("catalog", "head") if key in source.info})


@contextmanager
def from_catalog(path: Path, model: Model) -> Iterator[Recommender]:
    """One that needs no dialogues, and lasts for the block."""
    listing = read_catalog(path)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        with write_artifact(folder, "recommender") as draft:
            copy_compact(model.artifact, draft)
            write_catalog(draft, listing, model.encoder)
        yield Recommender(open_artifact(folder), model)

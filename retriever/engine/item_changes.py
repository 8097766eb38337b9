"""Adds items to an index's catalogue, and withdraws them."""

from collections.abc import Sequence
from pathlib import Path

from corpora.artifacts import Artifact
from corpora.catalog.item import Listing
from corpora.drafts import change_artifact
from retriever.items import stocking
from retriever.items.catalog import Catalog
from retriever.models.model import Model
from retriever.recommendation.recommender import no_catalog


def add_items(folder: str | Path, listing: Listing, *, replace: bool = False) -> dict[str, int]:
    with change_artifact(folder, "index") as (index, draft):
        return stocking.add_items(draft, _catalog(index), listing, Model(index).encoder, replace)


def remove_items(folder: str | Path, ids: Sequence[str], *, missing_ok: bool = False) -> dict[str, int]:
    with change_artifact(folder, "index") as (index, draft):
        return stocking.withdraw_items(draft, _catalog(index), ids, missing_ok)


def _catalog(index: Artifact) -> Catalog:
    if "catalog" not in index.info:
        raise no_catalog()
    return Catalog(index)

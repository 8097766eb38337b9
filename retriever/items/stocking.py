"""Writes a catalogue into a folder, and adds and withdraws its items."""

import json
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpora.catalog.item import Item, Listing
from corpora.drafts import Draft
from corpora.errors import InputError
from corpora.names import listed
from indexes.arrays import append_array
from indexes.writer import left_separate
from retriever.items.catalog import OFFERED, REPLACED, STANCE, STATES, WITHDRAWN, Catalog
from retriever.items.intents import write_intents
from retriever.items.reviews import fit_stance, with_reviews
from retriever.items.shelf import FOLDER
from retriever.items.shelf_writer import write_shelf
from retriever.models.encoding import TextEncoder


def write_catalog(draft: Draft, listing: Listing, encoder: TextEncoder) -> None:
    weights = fit_stance(listing.reviews)
    draft.path(STANCE).write_text(json.dumps(weights))
    write_intents(draft, encoder)
    shelf = write_shelf(draft, f"{FOLDER}shelf-0", encoder, (), with_reviews(listing, weights))
    _record(draft, [shelf], np.zeros(shelf["rows"], np.uint8), 1)


def add_items(
    draft: Draft, catalog: Catalog, listing: Listing, encoder: TextEncoder, replace: bool
) -> dict[str, int]:
    """With `replace`, an item takes the place of the one with its id. It always does for a withdrawn one."""
    given = list(with_reviews(listing, catalog.stance_weights))
    states, new, taken = catalog.states.copy(), [], []
    for item, row in zip(given, catalog.rows_of([item.id for item in given]).tolist(), strict=True):
        if row >= 0:
            old = catalog.item(row)
            if states[row] == OFFERED and (old.title, old.attributes) == (item.title, item.attributes):
                continue
            taken += [item.id] * int(states[row] == OFFERED)
            states[row], item = REPLACED, _inheriting(item, old)
        new.append(item)
    if taken and not replace:
        raise InputError(
            f"The catalogue has other items with the ids {listed(taken)}. "
            "Give new ids, or pass `--replace` to put these in the others' place."
        )
    if new:
        _shelve(draft, catalog, states, new, encoder)
    return {"items_added": len(new) - len(taken), "items_replaced": len(taken), "items": _offered(draft)}


def withdraw_items(draft: Draft, catalog: Catalog, ids: Sequence[str], missing_ok: bool) -> dict[str, int]:
    rows = catalog.rows_of(ids)
    is_offered = (rows >= 0) & catalog.offered.mask[rows]
    if not is_offered.all() and not missing_ok:
        missing = [key for key, is_there in zip(ids, is_offered, strict=True) if not is_there]
        raise InputError(
            f"The catalogue has no such item as {listed(missing)}, so nothing was removed. "
            "Correct that, or pass `--missing-ok` to remove the others."
        )
    states, before = catalog.states.copy(), draft.info["catalog"]
    states[rows[is_offered]] = WITHDRAWN
    _record(draft, before["shelves"], states, before["shelves_written"])
    return {"items_removed": before["items"] - _offered(draft), "items": _offered(draft)}


def _inheriting(item: Item, old: Item) -> Item:
    """A table can't give links and reviews, so they pass on. So do the columns that it leaves out."""
    item.attributes = old.attributes | item.attributes
    item.links, item.graph_id = item.links or old.links, item.graph_id or old.graph_id
    item.praise, item.blame = item.praise or old.praise, item.blame or old.blame
    return item


def _shelve(
    draft: Draft, catalog: Catalog, states: NDArray[np.uint8], new: list[Item], encoder: TextEncoder
) -> None:
    written = draft.info["catalog"]["shelves_written"]
    separate = left_separate(list(map(len, catalog.shelves)), len(new))
    keeps = [states[start:end] != REPLACED for start, end in pairwise(catalog.starts)]
    copies = list(zip(catalog.shelves, keeps, strict=True))[separate:]
    merged = write_shelf(draft, f"{FOLDER}shelf-{written}", encoder, copies, new)
    for shelf, _ in copies:
        draft.drop(f"{shelf.info['name']}/")
    left, moved = np.split(states, [catalog.starts[separate]])
    states = np.concatenate([left, moved[moved != REPLACED], np.zeros(len(new), np.uint8)])
    _record(draft, [*(shelf.info for shelf in catalog.shelves[:separate]), merged], states, written + 1)


def _record(draft: Draft, shelves: list[dict[str, Any]], states: NDArray[np.uint8], written: int) -> None:
    draft.drop(STATES)
    append_array(draft.path(STATES), states, "u1")
    draft.info["catalog"] = {
        "items": int((states == OFFERED).sum()),
        "shelves": shelves,
        "shelves_written": written,
    }


def _offered(draft: Draft) -> int:
    return int(draft.info["catalog"]["items"])

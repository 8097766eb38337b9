"""For each item, the items that come up with it in dialogues, and those that the catalogue makes alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array
from sklearn.preprocessing import normalize
from torch import Tensor

from retriever.recommendation.inputs import FIRST_ITEM, Talk
from retriever.recommendation.tower import Knowledge

FOLDS = 10
_KEPT = 48
_AT_ONCE = 1024


class Neighbours(NamedTuple):
    """(fold, item, kind, neighbour). A fold's tables leave out its own dialogues; the last has them all."""

    nodes: Tensor
    strengths: Tensor


def find_neighbours(talks: Sequence[Talk], weights: Sequence[float], known: Knowledge) -> Neighbours:
    count = len(known.texts)
    fame = known.priors.numpy() - known.priors.numpy().min()
    edges = csr_array(
        (
            np.ones(len(known.edges), np.float32),
            known.edge_entities[known.edges].numpy(),
            np.append(known.edge_starts, len(known.edges)),
        ),
        (count, known.node_count),
    )
    edges = normalize(edges @ diags_array(np.log(count / (1 + edges.sum(0))) ** 2))
    texts = known.texts.numpy()
    alike = [_nearest(vectors, vectors.T, 1 + 0.15 * fame) for vectors in (edges, texts)]
    follows = [_following(talks[fold::FOLDS], weights[fold::FOLDS], count) for fold in range(FOLDS)]
    whole = sum(follows[1:], follows[0])
    tables = [[*_together(whole - own), *alike] for own in follows] + [[*_together(whole), *alike]]
    nodes, strengths = (
        np.array([[kind[part] for kind in fold] for fold in tables]).swapaxes(1, 2) for part in (0, 1)
    )
    return Neighbours(
        torch.from_numpy(nodes.astype(np.int32)), torch.from_numpy(strengths.astype(np.float32))
    )


def _following(talks: Sequence[Talk], weights: Sequence[float], count: int) -> Any:
    """How often one item comes after another, the more the sooner."""
    cells: list[Any] = [(np.empty(0), np.empty(0, int), np.empty(0, int))]
    for talk, weight in zip(talks, weights, strict=True):
        nodes, firsts = np.unique(talk.nodes, return_index=True)
        nodes = nodes[firsts.argsort()]
        nodes = nodes[(nodes >= FIRST_ITEM) & (nodes < count)]
        earlier, later = np.triu_indices(len(nodes), 1)
        cells.append((weight * (later - earlier) ** -0.5, nodes[earlier], nodes[later]))
    values, rows, columns = map(np.concatenate, zip(*cells, strict=True))
    return csr_array((values, (rows, columns)), (count, count))


def _together(follows: Any) -> list[tuple[Any, Any]]:
    """As lift over what fame alone predicts, and as a share of what follows."""
    both = (follows + 0.7 * follows.T).tocoo()
    totals = both.sum(0) + both.sum(1)
    expected = totals[both.row] * totals[both.col] / max(4 * both.sum(), 1e-9)
    both.data = both.data.clip(0)
    lift = np.log1p(both.data / (expected + 1.0))
    share = np.sqrt(both.data / (totals[both.row] / 2 + 5)) * 3
    return [_strongest(both.row, both.col, values, both.shape[0]) for values in (lift, share)]


def _strongest(rows: Any, columns: Any, values: Any, count: int) -> tuple[Any, Any]:
    order = np.lexsort((-values, rows))
    rows, columns, values = rows[order], columns[order], values[order]
    places = np.arange(len(rows)) - rows.searchsorted(rows)
    nodes, strengths, kept = np.zeros((count, _KEPT), int), np.zeros((count, _KEPT)), places < _KEPT
    nodes[rows[kept], places[kept]], strengths[rows[kept], places[kept]] = columns[kept], values[kept]
    return nodes, strengths


def _nearest(rows: Any, columns: Any, boosts: Any) -> tuple[Any, Any]:
    """`boosts` favour the items that people name, which are the ones worth a place."""
    found = []
    for start in range(0, rows.shape[0], _AT_ONCE):
        block = rows[start : start + _AT_ONCE] @ columns
        likeness = torch.from_numpy(block if isinstance(block, np.ndarray) else block.toarray()).clamp(min=0)
        likeness.diagonal(start).zero_()
        kept = (likeness * torch.from_numpy(boosts)).topk(min(_KEPT, len(boosts))).indices
        found.append(
            (
                np.arange(start, start + len(kept)).repeat(kept.shape[1]),
                kept.ravel(),
                likeness.gather(1, kept).ravel(),
            )
        )
    rows, nodes, values = map(np.concatenate, zip(*found, strict=True))
    # Relative to the weakest that is kept, so that falling off the list is no cliff.
    nodes, strengths = _strongest(rows, nodes, values, len(boosts))
    return nodes, 3 * (strengths - 0.7 * strengths.min(1, keepdims=True))

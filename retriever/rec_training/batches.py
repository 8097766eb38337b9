"""Whole dialogues, with what each of their turns should predict, padded into batches."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from retriever.recommendation.inputs import FIRST_ITEM, PADDING, Talk

_SORTED_TOGETHER = 8  # batches, so that little is padding and the order is still random


class Lesson(NamedTuple):
    talk: Talk
    templates: np.ndarray  # for each turn, the number of the template that it is, else -1
    weight: float
    fold: int


class Batch(NamedTuple):
    talk: list[Tensor]
    rows: Tensor  # the dialogue of each turn that is predicted; those that name items come first
    ends: Tensor  # the turn before it
    naming: int  # how many name items
    weights: Tensor
    folds: Tensor
    templates: Tensor
    is_own: Tensor
    replies: Tensor  # the turn's own vector
    is_target: Tensor  # (turn, mention)
    is_new: Tensor  # an item's first mention
    is_later: Tensor


def batches(
    lessons: Sequence[Lesson], size: int, item_count: int, rng: np.random.Generator, device: str
) -> Iterator[Batch]:
    order, step = rng.permutation(len(lessons)), size * _SORTED_TOGETHER
    runs = [
        sorted(order[start : start + step], key=lambda number: len(lessons[number].talk.turns))
        for start in range(0, len(order), step)
    ]
    groups = [run[start : start + size] for run in runs for start in range(0, len(run), size)]
    for group in rng.permutation(len(groups)):
        yield to_batch([lessons[number] for number in groups[group]], item_count, device)


def to_batch(lessons: Sequence[Lesson], item_count: int, device: str) -> Batch:
    def padded(arrays: Sequence[np.ndarray], filler: int = PADDING) -> Tensor:
        return pad_sequence(list(map(torch.from_numpy, arrays)), True, filler).to(device)

    talk = list(map(padded, zip(*(lesson.talk for lesson in lessons), strict=True)))
    turns, is_own, _, nodes, said_in, _ = talk
    lengths = torch.tensor([len(lesson.talk.turns) for lesson in lessons], device=device)
    rows, ends = (torch.arange(turns.shape[1], device=device) < lengths[:, None] - 1).nonzero().T
    is_item = (nodes >= FIRST_ITEM) & (nodes < item_count)
    is_new = is_item & ~(
        (nodes[:, :, None] == nodes[:, None]) & (said_in[:, :, None] > said_in[:, None])
    ).any(-1)
    names = (is_item[rows] & (said_in[rows] == ends[:, None] + 1)).any(-1)
    order = torch.cat([names.nonzero(), (~names & is_own[rows, ends + 1].bool()).nonzero()])[:, 0]
    rows, ends = rows[order], ends[order]
    ahead = said_in[rows] - ends[:, None]
    return Batch(
        talk,
        rows,
        ends,
        int(names.sum()),
        torch.tensor([lesson.weight for lesson in lessons], device=device)[rows],
        torch.tensor([lesson.fold for lesson in lessons], device=device)[rows],
        padded([lesson.templates for lesson in lessons], -1)[rows, ends + 1],
        is_own[rows, ends + 1].bool(),
        turns[rows, ends + 1],
        is_item[rows] & (ahead == 1),
        is_new[rows],
        is_new[rows] & (ahead > 1),
    )

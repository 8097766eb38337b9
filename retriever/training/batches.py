"""Examples to arrays. A batch is whole dialogues, so each turn is encoded once for all its uses."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch import Tensor

from corpora.example import Example
from retriever.models.config import NetworkConfig
from retriever.models.inputs import memory_slots, pad, word_counts
from retriever.models.tokenizer import tokenize

Tokens = tuple[int, ...]
Key = TypeVar("Key")

_BUCKET_COST = 200  # in tokens of padding: what one more bucket costs on a CPU
_PERSONA_DROPPED = 0.03
_HISTORY_CUT = 0.1


class Batch(NamedTuple):
    buckets: list[tuple[Tensor, Tensor]]  # the distinct texts by length: token ids and mask
    slots: Tensor  # (example, slot): which text
    roles: Tensor  # (example, slot)
    candidates: Tensor  # (candidate,): which text; equal responses are one candidate
    vocabulary: Tensor
    counts: Tensor  # (candidate, vocabulary)
    gold: Tensor  # (example,): which candidate
    not_negative: Tensor  # (example, candidate)
    same_dialogue: Tensor  # (example, candidate), the gold apart


class Batcher:
    def __init__(self, tokenizer: Tokenizer, config: NetworkConfig, examples: Sequence[Example]) -> None:
        self._config = config
        texts = list({text: None for e in examples for text in (*e.persona, *e.history, e.response)})
        self.tokens = dict(zip(texts, map(tuple, tokenize(tokenizer, texts)), strict=True))

    def build(self, examples: Sequence[Example], *, one_bucket: bool = False) -> Batch:
        tokens = self.tokens
        slots, roles = zip(*(memory_slots(self._config, e.persona, e.history) for e in examples), strict=True)
        contexts = [tuple(tokens[text] for text in texts) for texts in slots]
        columns = _number([tokens[example.response] for example in examples])
        rows = _number(sorted(chain(columns, *contexts), key=len))
        gold = np.array([columns[tokens[example.response]] for example in examples])
        is_gold = np.eye(len(columns), dtype=bool)[gold]

        # Another answer to the same context is right too, and the engine never repeats a turn.
        context_numbers = _number(contexts)
        not_negative = _golds_within([context_numbers[context] for context in contexts], is_gold)
        for mask, example in zip(not_negative, examples, strict=True):
            mask[[columns[tokens[turn]] for turn in example.history if tokens[turn] in columns]] = True
        arrays = (
            pad([[rows[text] for text in context] for context in contexts]),
            pad(roles),
            np.array([rows[text] for text in columns]),
            *word_counts(np.fromiter(chain(*columns), np.int64), np.array([len(text) for text in columns])),
            gold,
            not_negative & ~is_gold,
            _golds_within([example.dialogue for example in examples], is_gold) & ~is_gold,
        )
        buckets = [list(rows)] if one_bucket else _buckets(list(rows))
        return Batch([padded(texts) for texts in buckets], *map(torch.from_numpy, arrays))


def padded(texts: Sequence[Tokens]) -> tuple[Tensor, Tensor]:
    return torch.from_numpy(pad(texts)), torch.from_numpy(pad([[1] * len(text) for text in texts]))


def plan_batches(examples: Sequence[Example], size: int, rng: random.Random) -> list[list[Example]]:
    """One shuffled pass in batches of about `size` examples, with a conversation's turns side by side."""
    # Keyed by how it opens, since files repeat a conversation for each speaker or each turn.
    conversations: dict[tuple[str, ...], list[Example]] = {}
    for example in examples:
        conversations.setdefault((*example.history[:2], example.response)[:2], []).append(example)
    run = max(1, size // 8)  # so that a long conversation never fills a batch
    runs = [turns[i : i + run] for turns in conversations.values() for i in range(0, len(turns), run)]
    rng.shuffle(runs)
    ordered = list(chain.from_iterable(runs))
    count = max(1, round(len(ordered) / size))
    return [ordered[i * len(ordered) // count : (i + 1) * len(ordered) // count] for i in range(count)]


def roughen(example: Example, rng: random.Random) -> Example:
    """Now and then drop the persona or the earlier turns, as callers do."""
    if rng.random() < _PERSONA_DROPPED:
        return replace(example, persona=())
    if rng.random() < _HISTORY_CUT:
        return replace(example, history=example.history[-rng.choice((1, 1, 2, 3)) :])
    return example


def _number(values: Sequence[Key]) -> dict[Key, int]:
    return {value: number for number, value in enumerate(dict.fromkeys(values))}


def _golds_within(groups: list[int], is_gold: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each example, the candidates that answer any example of its group."""
    distinct, numbers = np.unique(groups, return_inverse=True)
    golds = np.zeros((len(distinct), is_gold.shape[1]), bool)
    golds[numbers, is_gold.argmax(1)] = True
    return golds[numbers]


def _buckets(texts: list[Tokens]) -> list[list[Tokens]]:
    """Cut texts, sorted by length, into the runs that cost least in padding and passes."""
    ends = [end for end in range(1, len(texts)) if len(texts[end]) > len(texts[end - 1])] + [len(texts)]
    cheapest: dict[int, tuple[int, list[int]]] = {0: (0, [0])}
    for end in ends:
        cheapest[end] = min(
            (cost + (end - start) * len(texts[end - 1]) + _BUCKET_COST, [*cuts, end])
            for start, (cost, cuts) in cheapest.items()
        )
    cuts = cheapest[len(texts)][1]
    return [texts[start:end] for start, end in pairwise(cuts)]

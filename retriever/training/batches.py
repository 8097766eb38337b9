"""Examples to arrays. A batch is whole dialogues, so each turn is encoded once for all its uses."""

import random
from collections.abc import Iterable, Sequence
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
from retriever.models.encoder import Bucket
from retriever.models.inputs import PERSONA, filled, memory_slots, pad, word_counts
from retriever.training.tokens import TokenCache, Tokens

Key = TypeVar("Key")

_BUCKET_COST = 200  # in tokens of padding: what one more bucket costs on a CPU
_THREAD_RUN = 6  # replies in one thread share its post, but make poor negatives for each other
_PERSONA_DROPPED = 0.03
_HISTORY_CUT = 0.1


class Batch(NamedTuple):
    buckets: list[Bucket]  # the distinct texts, by length
    personas: list[Bucket]  # after those, the persona sentences of an encoder that reads them apart
    slots: Tensor  # (example, slot): which text
    roles: Tensor  # (example, slot)
    candidates: Tensor  # (candidate,): which text; equal responses are one candidate
    vocabulary: Tensor
    counts: Tensor  # (candidate, vocabulary)
    gold: Tensor  # (example,): which candidate
    not_negative: Tensor  # (example, candidate)
    same_dialogue: Tensor  # (example, candidate), the gold apart


class Batcher:
    def __init__(self, tokenizer: Tokenizer, config: NetworkConfig) -> None:
        self._tokens, self._config = TokenCache(tokenizer), config

    def build(
        self, examples: Sequence[Example], negatives: Sequence[str] = (), *, one_bucket: bool = False
    ) -> Batch:
        """`negatives` are further candidates, for all the examples."""
        config = self._config
        slots, roles = zip(*(memory_slots(config, e.persona, e.history) for e in examples), strict=True)
        apart = [slot_roles.count(PERSONA) if config.from_scratch else 0 for slot_roles in roles]
        cut = [(texts[:count], texts[count:]) for texts, count in zip(slots, apart, strict=True)]
        responses = [example.response for example in examples]
        texts, rows = self._rows(chain(responses, negatives, *(rest for _, rest in cut)), 0)
        sentences, persona_rows = self._rows(chain(*(persona for persona, _ in cut)), len(texts))
        contexts = [
            (*map(persona_rows.__getitem__, persona), *map(rows.__getitem__, rest)) for persona, rest in cut
        ]
        columns = _number([rows[text] for text in chain(responses, negatives)])
        gold = np.array([columns[rows[response]] for response in responses])
        is_gold = np.eye(len(columns), dtype=bool)[gold]

        # Another answer to the same context is right too, and the engine never repeats a turn.
        context_numbers = _number(contexts)
        not_negative = _golds_within([context_numbers[context] for context in contexts], is_gold)
        for mask, example in zip(not_negative, examples, strict=True):
            said = (rows.get(turn, -1) for turn in example.history)
            mask[[columns[row] for row in said if row in columns]] = True
        matched = [texts[row] for row in columns] if config.reranks else [(0,)]
        arrays = (
            pad(contexts),
            pad(roles),
            np.array(list(columns)),
            *word_counts(np.fromiter(chain(*matched), np.int64), np.array([len(text) for text in matched])),
            gold,
            not_negative & ~is_gold,
            _golds_within([example.dialogue for example in examples], is_gold) & ~is_gold,
        )
        buckets = [texts] if one_bucket else _buckets(texts)
        personas = [padded(sentences)] if sentences else []
        return Batch(list(map(padded, buckets)), personas, *map(torch.from_numpy, arrays))

    def _rows(self, texts: Iterable[str], first: int) -> tuple[list[Tokens], dict[str, int]]:
        """The distinct token sequences, shortest first, and each text's row among them."""
        tokens = self._tokens(texts)
        rows = _number(sorted(tokens.values(), key=len))
        return list(rows), {text: first + rows[token_ids] for text, token_ids in tokens.items()}


def padded(texts: Sequence[Tokens]) -> Bucket:
    return torch.from_numpy(pad(texts)), torch.from_numpy(filled(texts)).long()


def batch_count(examples: int, size: int) -> int:
    return max(1, round(examples / size))


def plan_batches(examples: Sequence[Example], size: int, rng: random.Random) -> list[list[Example]]:
    """One shuffled pass in batches of about `size` examples, with a conversation's turns side by side."""
    conversations: dict[object, list[Example]] = {}
    for example in examples:
        # Keyed by how it opens, since files repeat a conversation for each speaker or each turn.
        key = example.dialogue if example.forum else (*example.history[:2], example.response)[:2]
        conversations.setdefault(key, []).append(example)
    runs = []
    for turns in conversations.values():
        run = max(1, size // 8)  # so that a long conversation never fills a batch
        if turns[0].forum:
            turns.sort(key=lambda example: (*example.history, example.response))  # branch by branch
            run = min(run, _THREAD_RUN)
        runs += [turns[i : i + run] for i in range(0, len(turns), run)]
    rng.shuffle(runs)
    # Forums apart from chats, or a negative could be told by its corpus alone.
    ordered = sorted(chain.from_iterable(runs), key=lambda example: bool(example.forum))
    count = batch_count(len(ordered), size)
    batches = [ordered[i * len(ordered) // count : (i + 1) * len(ordered) // count] for i in range(count)]
    if ordered and bool(ordered[0].forum) != bool(ordered[-1].forum):
        rng.shuffle(batches)
    return batches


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

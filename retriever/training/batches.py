"""Examples to arrays. A batch is whole dialogues, so each turn is encoded once for all its uses."""

import random
from collections import Counter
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
from corpora.repeats import wording
from retriever.grounding.cues import CUES, Scene
from retriever.models.config import NetworkConfig
from retriever.models.encoder import Bucket
from retriever.models.inputs import GROUND_TOKENS, PERSONA, filled, memory_slots, pad, slot_cues, word_counts
from retriever.training.tokens import TokenCache, Tokens

Key = TypeVar("Key")

_BUCKET_COST = 200  # in tokens of padding: what one more bucket costs on a CPU
_THREAD_RUN = 6  # replies in one thread share its post, but make poor negatives for each other
_PERSONA_DROPPED = 0.03
_HISTORY_CUT = 0.1
_GROUND_DROPPED = 0.03


class Batch(NamedTuple):
    buckets: list[Bucket]  # the distinct texts, by length
    personas: list[Bucket]  # after those, the persona sentences of an encoder that reads them apart
    grounds: list[Bucket]  # after those, what is skimmed
    cues: Tensor | None  # (example, slot, cue), for a grounded network
    is_picked: Tensor | None  # (example, slot): the response's goal and facts
    slots: Tensor  # (example, slot): which text
    roles: Tensor  # (example, slot)
    candidates: Tensor  # (candidate,): which text; equal responses are one candidate
    vocabulary: Tensor
    counts: Tensor  # (candidate, vocabulary)
    gold: Tensor  # (example,): which candidate
    not_negative: Tensor  # (example, candidate)
    same_dialogue: Tensor  # (example, candidate), the gold apart
    commonness: Tensor  # (candidate,): the log of its chance to be in a batch, up to a constant


class Batcher:
    def __init__(self, tokenizer: Tokenizer, config: NetworkConfig, typical: Sequence[Example] = ()) -> None:
        """`typical` examples show which responses are said again and again."""
        self._tokens, self._config = TokenCache(tokenizer), config
        self._uses, self._total = Counter(wording(example.response) for example in typical), len(typical)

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
        skimmed, cues, is_picked = list[Tokens](), None, None
        if config.grounded:
            scenes = [Scene(e.grounds, e.history) if e.grounds else None for e in examples]
            own = [scene.texts if scene else [] for scene in scenes]
            skimmed, ground_rows = self._rows(chain(*own), len(texts) + len(sentences), GROUND_TOKENS)
            contexts = [
                (*old, *map(ground_rows.__getitem__, new)) for old, new in zip(contexts, own, strict=True)
            ]
            roles = tuple(old + [PERSONA] * len(new) for old, new in zip(roles, own, strict=True))
            cues, is_picked = _cues_and_picks(examples, scenes, list(map(len, contexts)))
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
            self._commonness(
                {rows[text]: text for text in chain(responses, negatives)}.values(), len(examples)
            ),
        )
        buckets = [texts] if one_bucket else _buckets(texts)
        personas = [padded(sentences)] if sentences else []
        grounds = list(map(padded, _buckets(skimmed))) if skimmed else []
        return Batch(
            list(map(padded, buckets)), personas, grounds, cues, is_picked, *map(torch.from_numpy, arrays)
        )

    def _commonness(self, texts: Iterable[str], size: int) -> NDArray[np.float32]:
        uses = np.array([self._uses[wording(text)] if self._total else 0 for text in texts], np.float32)
        shares = uses.clip(1) / max(1, self._total)
        return np.asarray(np.log(-np.expm1(-size * shares)), np.float32)

    def _rows(
        self, texts: Iterable[str], first: int, most_tokens: int | None = None
    ) -> tuple[list[Tokens], dict[str, int]]:
        """The distinct token sequences, shortest first, and each text's row among them."""
        tokens = {text: own[:most_tokens] for text, own in self._tokens(texts).items()}
        rows = _number(sorted(tokens.values(), key=len))
        return list(rows), {text: first + rows[token_ids] for text, token_ids in tokens.items()}


def _cues_and_picks(
    examples: Sequence[Example], scenes: Sequence[Scene | None], sizes: Sequence[int]
) -> tuple[Tensor, Tensor]:
    cues = np.zeros((len(examples), max(1, *sizes), len(CUES)), np.float32)
    is_picked = np.zeros(cues.shape[:2], bool)
    for number, (example, scene, size) in enumerate(zip(examples, scenes, sizes, strict=True)):
        cues[number, :size] = slot_cues(size, scene)
        if scene:
            own = is_picked[number, size - len(scene.texts) : size]
            own[scene.goal_slots] = [place == example.goal for place in range(len(scene.grounds.goals))]
            own[scene.fact_slots] = [fact in example.facts for fact in scene.grounds.knowledge]
            own[0] = not own[scene.fact_slots].any()
    return torch.from_numpy(cues), torch.from_numpy(is_picked)


def padded(texts: Sequence[Tokens]) -> Bucket:
    return torch.from_numpy(pad(texts)), torch.from_numpy(filled(texts)).long()


def batch_count(examples: int, size: int) -> int:
    return max(1, round(examples / size))


def plan_batches(examples: Sequence[Example], size: int, rng: random.Random) -> list[list[Example]]:
    """One shuffled pass in batches of about `size` examples, with a conversation's turns side by side."""
    conversations: dict[object, list[Example]] = {}
    for example in examples:
        # Keyed by how it opens, since files repeat a conversation for each speaker or each turn.
        opening = (*example.history[:2], example.response)[:2]
        key = example.dialogue if example.forum else example.grounds or opening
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
    """Now and then drop the persona, the earlier turns or some of the grounds, as callers do."""
    if grounds := example.grounds:  # goals are followed from the first turn, so the history stays whole
        if (draw := rng.random()) < _GROUND_DROPPED:
            return replace(example, grounds=None)
        lacking = ({"goals": ()}, {"knowledge": ()}, {"profile": (), "situation": ""})
        return (
            replace(example, grounds=replace(grounds, **rng.choice(lacking)))
            if draw < 4 * _GROUND_DROPPED
            else example
        )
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

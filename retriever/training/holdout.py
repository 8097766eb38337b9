"""Validation examples whose personas, or whose threads, training never sees."""

import random
from collections import Counter
from collections.abc import Sequence

from corpora.errors import InputError
from corpora.example import Example, Shard

MOST_EXAMPLES = 2000
SHARE = 0.1
_MOST_OF_A_THREAD = 10


def hold_out(
    examples: Sequence[Example], seed: int, most: int = MOST_EXAMPLES
) -> tuple[list[Example], list[Example]]:
    """Split into (train, valid) by persona or, where there are too few personas, by dialogue."""
    wanted = min(most, max(2, int(len(examples) * SHARE)))
    personas = _pick_personas(examples, wanted, random.Random(seed))
    valid = [example for example in examples if example.persona in personas]
    dialogues = {example.dialogue for example in valid}
    if len(valid) < wanted or sum(example.dialogue in dialogues for example in examples) > len(examples) / 2:
        dialogues = _pick_dialogues(examples, wanted, random.Random(seed))
        valid = [example for example in examples if example.dialogue in dialogues]
    # The partner's turns go too: they have the held-out replies as their history.
    train = [example for example in examples if example.dialogue not in dialogues]
    if len(train) < 2:
        raise InputError(
            f"Too few dialogues: holding out {len(dialogues)} leaves {len(train)} examples to train on. "
            "Add dialogues, or give --valid."
        )
    return train, valid


def hold_out_threads(shards: Sequence[Shard], seed: int) -> tuple[list[Shard], list[Example]]:
    """Take whole threads out of the first shard. Only a few examples of each validate, so none dominates."""
    first, rng = shards[0], random.Random(seed)
    threads: dict[int, list[Example]] = {}
    for example in first.load():
        threads.setdefault(example.dialogue, []).append(example)
    valid: list[Example] = []
    picked: set[int] = set()
    size = first.size
    for thread in rng.sample(list(threads), len(threads)):
        if len(valid) < MOST_EXAMPLES and size - len(threads[thread]) >= (1 - SHARE) * first.size:
            valid += rng.sample(threads[thread], min(len(threads[thread]), _MOST_OF_A_THREAD))
            picked.add(thread)
            size -= len(threads[thread])
    if len(picked) < 2:
        raise InputError(f"Too few threads to hold some out ({len(threads)}). Add threads, or give --valid.")
    rest = Shard(first.name, size, lambda: [e for e in first.load() if e.dialogue not in picked])
    return [rest, *shards[1:]], valid


def _pick_personas(examples: Sequence[Example], wanted: int, rng: random.Random) -> set[tuple[str, ...]]:
    sizes = Counter(example.persona for example in examples if example.persona)
    holders: dict[str, list[tuple[str, ...]]] = {}
    for persona in sizes:
        for sentence in set(persona):
            holders.setdefault(sentence, []).append(persona)
    picked: set[tuple[str, ...]] = set()
    shared: Counter[tuple[str, ...]] = Counter()
    count = 0
    for persona in rng.sample(list(sizes), len(sizes)):
        if count >= wanted:
            break
        # PERSONA-CHAT deals each character out as shuffled subsets, so half the sentences make a match.
        for sentence in persona:
            for other in holders.pop(sentence, ()):
                shared[other] += 1
                if other not in picked and 2 * shared[other] >= len(set(other)):
                    picked.add(other)
                    count += sizes[other]
    return picked


def _pick_dialogues(examples: Sequence[Example], wanted: int, rng: random.Random) -> set[int]:
    sizes = Counter(example.dialogue for example in examples)
    picked: set[int] = set()
    for dialogue in rng.sample(list(sizes), len(sizes)):
        picked.add(dialogue)
        wanted -= sizes[dialogue]
        if wanted <= 0 and len(picked) > 1:
            break
    return picked

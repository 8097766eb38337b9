"""How a linked conversation becomes arrays. Training and serving share this."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from indexes.codes import Floats, Rows
from retriever.items.linker import Linked
from retriever.items.stance import NEUTRAL, polarity
from retriever.models.encoding import Memory
from retriever.words import stem

MOST_TURNS, MOST_MENTIONS, TURN_WORDS = 40, 48, 16
PADDING, UNKNOWN_ITEM, FIRST_ITEM = 0, 1, 2  # nodes; entities follow the items


class Vocabulary(Struct, dict=True):
    items: list[str]  # ids
    entities: list[str]
    words: list[str]  # stems, the most frequent first
    word_counts: list[int]
    item_counts: list[int]  # training dialogues that name each

    @cached_property
    def entity_nodes(self) -> dict[str, int]:
        return {key: node for node, key in enumerate(self.entities, FIRST_ITEM + len(self.items))}

    @cached_property
    def word_numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words, 1)}


class Talk(NamedTuple):
    """The network's input. The first three have a row for each turn, and the rest for each mention."""

    turns: Floats
    is_own: Rows
    words: Rows
    nodes: Rows
    said_in: Rows
    polarities: Rows


def turn_vector(memory: Memory) -> Floats:
    return np.concatenate([memory.vector, memory.state])


def word_numbers(linked: Linked, vocabulary: Vocabulary) -> list[int]:
    """The rarest of a turn's words."""
    numbers = {vocabulary.word_numbers.get(stem(form), PADDING) for form in linked.free_forms()}
    return (sorted(numbers, reverse=True) + [PADDING] * TURN_WORDS)[:TURN_WORDS]


def to_talk(
    turns: Sequence[Linked], vectors: Floats, is_own: Sequence[bool], vocabulary: Vocabulary, item_nodes: Rows
) -> Talk:
    """`item_nodes` has the node of each row of the catalogue."""
    mentions = []
    for number, linked in enumerate(turns):
        named = {int(item_nodes[item.rows[0]]): item.stance for item in linked.items if item.rows}
        named |= {
            node: one.stance for one in linked.entities if (node := vocabulary.entity_nodes.get(one.key))
        }
        mentions += [(node, number, polarity(stance)) for node, stance in named.items()]
    return Talk(
        vectors,
        np.array(is_own, np.int64),
        np.array([word_numbers(linked, vocabulary) for linked in turns], np.int64),
        *np.array([(PADDING, 0, NEUTRAL), *mentions[-MOST_MENTIONS:]], np.int64).T,
    )

"""The head's vocabulary, and what the catalogue says of its items, as tensors."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch

from corpora.catalog.item import Item
from indexes.codes import Floats, Rows
from retriever.items.keys import entities_of, year_of
from retriever.items.linker import Linked, Linker
from retriever.items.reviews import KEPT
from retriever.items.stance import DISLIKED, LIKED
from retriever.models.encoding import TextEncoder
from retriever.models.inputs import pad
from retriever.recommendation.inputs import FIRST_ITEM, Vocabulary
from retriever.recommendation.tower import Knowledge
from retriever.words import content_stems, forms_in, stem

MOST_ITEMS = 20_000  # have vectors of their own; the rest of a catalogue is scored from its text

_FEWEST_USES = 3  # of a word
_MOST_WORDS, _MOST_ENTITIES, _REVIEW_ENTITIES = 20_000, 40_000, 4

Edge = tuple[str, str]  # a relation and an entity's key


def known_rows(catalog_size: int, turns: Sequence[Linked]) -> Rows:
    if catalog_size <= MOST_ITEMS:
        return np.arange(catalog_size)
    counts = Counter(item.rows[0] for linked in turns for item in linked.items)
    return np.sort([row for row, _ in counts.most_common(MOST_ITEMS)])


def edges_of(item: Item) -> list[Edge]:
    """Its entities, with the words of its title, which join a series, and its time."""
    edges = [(entity.relation, entity.key) for entity in entities_of(item)]
    year = year_of(item)
    edges += [("title", f"t:{word}") for word in content_stems(forms_in(item.title)) if word != year]
    if year:
        edges += [("year", f"y:{year}"), ("years", f"y:{int(year) // 4}/4"), ("decade", f"y:{year[:3]}")]
    return list(dict.fromkeys(edges))


def build_vocabulary(items: Sequence[Item], rows: Rows, dialogues: Sequence[list[Linked]]) -> Vocabulary:
    turns = list(chain(*dialogues))
    named = Counter(row for own in dialogues for row in {item.rows[0] for turn in own for item in turn.items})
    entities = Counter(key for item in items for key in dict.fromkeys(key for _, key in edges_of(item)))
    entities.update(entity.key for linked in turns for entity in linked.entities)
    words = Counter(stem(form) for linked in turns for form in linked.free_forms())
    used = [(word, count) for word, count in words.most_common(_MOST_WORDS) if count >= _FEWEST_USES]
    shared = [key for key, count in entities.most_common(_MOST_ENTITIES) if count > 1]
    return Vocabulary(
        [item.id for item in items],
        shared,
        [word for word, _ in used],
        [count for _, count in used],
        [named[row] for row in rows.tolist()],
    )


def build_knowledge(
    items: Sequence[Item], texts: Floats, vocabulary: Vocabulary, linker: Linker, encoder: TextEncoder
) -> Knowledge:
    nodes = vocabulary.entity_nodes
    relations: dict[str, int] = {}
    kinds = {(0, 0): 0}
    edges: list[int] = []
    weights: list[float] = []
    starts = [0] * FIRST_ITEM
    for item in items:
        starts.append(len(edges))
        own = [
            (relations.setdefault(name, len(relations)), nodes[key])
            for name, key in edges_of(item)
            if key in nodes
        ]
        counts = Counter(relation for relation, _ in own)
        edges += [kinds.setdefault(edge, len(kinds)) for edge in own]
        weights += [(counts[relation] * len(counts)) ** -0.5 for relation, _ in own]

    reviewed = [number for number, item in enumerate(items) if item.praise or item.blame]
    sentences = [(items[number].praise + items[number].blame)[: KEPT + 1] for number in reviewed]
    vectors = np.zeros((len(reviewed), KEPT + 1, texts.shape[1]), np.float32)
    if reviewed:
        vectors[np.arange(KEPT + 1) < np.array([[len(own)] for own in sentences])] = encoder.replies(
            list(chain(*sentences))
        )[0]
    named = np.zeros((FIRST_ITEM + len(items), 3, _REVIEW_ENTITIES), np.int64)
    for number in reviewed:
        for side, own_sentences in ((LIKED, items[number].praise), (DISLIKED, items[number].blame)):
            keys = (entity.key for sentence in own_sentences for entity in linker.read(sentence).entities)
            found = sorted({nodes[key] for key in keys if key in nodes})[-_REVIEW_ENTITIES:]  # the rarest
            named[FIRST_ITEM + number, side, : len(found)] = found
    edge_relations, edge_entities = torch.from_numpy(pad(list(kinds))).T
    return Knowledge(
        torch.from_numpy(np.pad(texts, ((FIRST_ITEM, 0), (0, 0)))),
        torch.zeros(FIRST_ITEM + len(items)),
        edge_relations,
        edge_entities,
        torch.tensor(edges, dtype=torch.int64),
        torch.tensor(weights),
        torch.tensor(starts),
        FIRST_ITEM + torch.tensor(reviewed, dtype=torch.int64),
        torch.from_numpy(vectors),
        torch.from_numpy(named),
        FIRST_ITEM + len(items) + len(nodes),
    )

"""From linked dialogues to all that a member is trained on."""

from collections.abc import Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import torch

from corpora.errors import InputError
from corpora.progress import progress
from indexes.codes import Floats
from retriever.items.linker import Linked
from retriever.models.encoding import TextEncoder
from retriever.rec_training.batches import Lesson
from retriever.rec_training.fit import Course
from retriever.rec_training.knowledge import build_knowledge, build_vocabulary, known_rows
from retriever.rec_training.neighbours import FOLDS, find_neighbours
from retriever.rec_training.templates import find_templates
from retriever.recommendation.dialogues import Dialogue
from retriever.recommendation.head import item_nodes
from retriever.recommendation.inputs import FIRST_ITEM, Vocabulary, to_talk, turn_vector
from retriever.recommendation.recommender import Recommender

_AT_ONCE = 8192
_UNSEEN = 0.3  # mentions that an item is taken to have before any is counted


class Material(NamedTuple):
    """Dialogues, with what is costly to work out for each."""

    dialogues: list[Dialogue]
    linked: list[list[Linked]]
    vectors: list[Floats]
    ages: list[float]  # from 1 for the oldest to 0
    gives_templates: list[bool]

    def take(self, numbers: Sequence[int]) -> "Material":
        return Material(*([part[number] for number in numbers] for part in self))  # type: ignore[arg-type]


def encode_turns(dialogues: Sequence[Dialogue], encoder: TextEncoder) -> list[Floats]:
    texts, parts = (said.text for said in chain(*dialogues)), []
    with progress("Encoding", total=sum(map(len, dialogues)), unit="turns") as bar:
        while batch := list(islice(texts, _AT_ONCE)):
            parts.append(np.array(list(map(turn_vector, encoder.memories(batch)))))
            bar.update(len(batch))
    return np.split(np.concatenate(parts), np.cumsum(list(map(len, dialogues)))[:-1])


def recency(ages: Sequence[float], half_life: float) -> list[float]:
    weights = 0.5 ** (np.array(ages) / half_life)
    return list((weights / weights.mean()).tolist())


def build_course(
    material: Material, base: Recommender, half_life: float
) -> tuple[Course, Vocabulary, list[str]]:
    """With the head's vocabulary and templates."""
    catalog, encoder, turns = base.catalog, base.model.encoder, list(chain(*material.linked))
    if not any(turn.items for linked in material.linked for turn in linked[1:]):
        raise InputError(
            "No reply in the dialogues names an item of the catalogue. Check that they belong together."
        )
    rows = known_rows(len(catalog), turns)
    items = list(map(catalog.item, rows.tolist()))
    vocabulary, nodes = build_vocabulary(items, rows, material.linked), item_nodes(len(catalog), rows)
    talks = [
        to_talk(linked, vectors, [said.is_own for said in dialogue], vocabulary, nodes)
        for dialogue, linked, vectors in zip(*material[:3], strict=True)
    ]
    weights, knowledge = (
        recency(material.ages, half_life),
        build_knowledge(items, catalog.vectors(rows), vocabulary, base.linker, encoder),
    )
    counts = np.zeros(knowledge.node_count, np.float32)
    for talk, weight in zip(talks, weights, strict=True):
        counts[talk.nodes] += weight
    counts[:FIRST_ITEM] = 0
    knowledge = knowledge._replace(
        priors=torch.from_numpy(np.log1p(counts[: len(knowledge.texts)] / _UNSEEN))
    )

    sources = [
        dialogue if gives else []
        for dialogue, gives in zip(material.dialogues, material.gives_templates, strict=True)
    ]
    templates, places = find_templates(sources, material.linked)
    lessons = [
        Lesson(
            talk,
            np.array([places.get((number, at), -1) for at in range(len(talk.turns))]),
            weight,
            number % FOLDS,
        )
        for number, (talk, weight) in enumerate(zip(talks, weights, strict=True))
    ]
    vectors = torch.from_numpy(encoder.replies(templates or [""])[0])
    return (
        Course(
            lessons, knowledge, find_neighbours(talks, weights, knowledge), vectors, len(vocabulary.words)
        ),
        vocabulary,
        templates,
    )

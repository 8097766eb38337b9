"""A trained head, as it serves."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from corpora.artifacts import Artifact
from indexes.codes import Floats, Rows
from retriever.items.catalog import Catalog
from retriever.items.linker import Linked
from retriever.models.encoding import TextEncoder
from retriever.models.runtime import Runner, graph_runner
from retriever.recommendation.inputs import (
    FIRST_ITEM,
    UNKNOWN_ITEM,
    Vocabulary,
    to_talk,
    turn_vector,
)
from retriever.recommendation.wishes import Wishes
from retriever.words import stems_in

FOLDER = "head/"
GRAPH, VOCABULARY, LINKER, TEMPLATES = (
    FOLDER + name for name in ("head.onnx", "vocabulary.json", "linker.json", "templates.json")
)

_TURNS_READ = 24
_MOST_PROFILE = 8  # sentences
_NOISE = 0.3  # a smaller gain in log-chance makes no neighbour
_SILENCE = Linked("", [], [], [], {})
_COMMON = 0.004  # a word with more than this share of all words tells less


class Outlook(NamedTuple):
    """The head's view of the next turn."""

    new: Floats  # for each item's node, the log of its chance as a new item
    repeats: Floats  # its odds as a repeat
    offers: Floats  # the chance that the turn brings a new item
    reply_query: Floats
    text_query: Floats  # scores an item that the head does not know, with `text_offset`
    text_offset: Floats


class Trained(NamedTuple):
    """The files of a head, which outlast changes to the catalogue."""

    run: Runner
    vocabulary: Vocabulary
    linker_weights: dict[str, float]
    commonness: dict[str, float]
    parts: list[str]

    @classmethod
    def load(cls, artifact: Artifact) -> "Trained":
        vocabulary = msgspec.json.decode(artifact.path(VOCABULARY).read_bytes(), type=Vocabulary)
        often = _COMMON * sum(vocabulary.word_counts)
        commonness = {
            word: min(1, count / often)
            for word, count in zip(vocabulary.words, vocabulary.word_counts, strict=True)
        }
        return cls(
            graph_runner(artifact.path(GRAPH)),
            vocabulary,
            json.loads(artifact.path(LINKER).read_bytes()),
            commonness,
            artifact.info["head"]["parts"],
        )


class Head:
    def __init__(self, trained: Trained, catalog: Catalog, encoder: TextEncoder) -> None:
        self.trained, self._encoder = trained, encoder
        self.rows = catalog.rows_of(trained.vocabulary.items)  # of the items that it knows, by node
        self.nodes = item_nodes(len(catalog), self.rows)

    def read(self, wishes: Wishes) -> Outlook:
        """Dialogues hold too few dislikes to learn from, so what a disliked item would add is taken away."""
        outlook = self._read(wishes.turns, wishes.profile)
        disliked = {row for row, taste in wishes.tastes.items() if taste < 0}
        if not disliked or "sentiment" not in self.trained.parts:
            return outlook
        unnamed = self._read(
            *([one.without(disliked) for one in own] for own in (wishes.turns, wishes.profile))
        )
        added = (outlook.new - unnamed.new - _NOISE).clip(0)
        return outlook._replace(new=(unnamed.new - added).astype(np.float32))

    def _read(self, turns: Sequence[Linked], profile: Sequence[Linked]) -> Outlook:
        """The profile is read as the user's first words."""
        turns, profile = turns[-_TURNS_READ:] or [_SILENCE] * (not profile), profile[-_MOST_PROFILE:]
        is_own = [False] * len(profile) + [(len(turns) - number) % 2 == 0 for number in range(len(turns))]
        memories = self._encoder.memories([linked.text for linked in (*profile, *turns)])
        vectors = np.array(list(map(turn_vector, memories)))
        return Outlook(
            *self.trained.run(
                *to_talk([*profile, *turns], vectors, is_own, self.trained.vocabulary, self.nodes)
            )
        )

    def dullness(self, reply: str) -> float:
        """From 0 to 1: how much of a reply is words that nearly every reply has."""
        shares = [self.trained.commonness.get(word, 0) for word in stems_in(reply)]
        return sum(shares) / len(shares) if shares else 1


def item_nodes(catalog_size: int, known_rows: Rows) -> Rows:
    nodes = np.full(catalog_size, UNKNOWN_ITEM)
    nodes[known_rows] = FIRST_ITEM + np.arange(len(known_rows))
    return nodes

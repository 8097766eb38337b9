"""A small network that compares a text with a fact: does it ask about it, state it, or clash with it?"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from corpora.artifacts import open_artifact
from indexes.codes import Floats, Rows
from retriever.guard.files import GRAPH, JUDGE
from retriever.models.files import INT8_WEIGHTS
from retriever.models.model import Conversation, Model
from retriever.models.replies import EncodedReplies
from retriever.models.runtime import Runner, graph_runner

MOST_TOKENS = 64  # of a text that are matched word by word
_NEAREST = 3  # facts that a reply is compared with, besides those asked about


class Texts(NamedTuple):
    """As the judge reads them. `details` has more on a fact or a message, and is zero for a reply."""

    token_ids: Rows  # (text, token), padded with zeros
    vectors: Floats
    details: Floats

    def take(self, rows: Rows) -> "Texts":
        return Texts(self.token_ids[rows], self.vectors[rows], self.details[rows])


class Verdicts(NamedTuple):
    """Chances, for each text and each fact that it was compared with."""

    clashes: Floats
    states: Floats
    asks: Floats


class Reader:
    """Turns text into what the judge reads, with the model that the judge was trained on."""

    def __init__(self, model: Model) -> None:
        self.model, self._state_width = model, model.config.state_width

    def facts(self, texts: Sequence[str]) -> Texts:
        memories = self.model.encoder.memories(texts)
        facts = self._bare(
            np.concatenate([memory.tokens for memory in memories]),
            np.array([len(memory.tokens) for memory in memories]),
            np.array([memory.vector for memory in memories]),
        )
        facts.details[:, : self._state_width] = [memory.state for memory in memories]
        return facts

    def messages(self, texts: Sequence[str]) -> Texts:
        """Each comes with the reply vector that it calls for."""
        messages = self.facts(texts)
        contexts = self.model.read_all(Conversation([text]) for text in texts)
        queries = np.array([context.query for context in contexts])
        messages.details[:, self._state_width :] = queries / np.linalg.norm(queries, axis=1, keepdims=True)
        return messages

    def replies(self, encoded: EncodedReplies) -> Texts:
        return self._bare(encoded.tokens, encoded.lengths, encoded.codes.vectors())

    def _bare(self, tokens: Rows, lengths: Rows, vectors: Floats) -> Texts:
        is_filled = np.arange(lengths.max()) < lengths[:, None]
        token_ids = np.zeros(is_filled.shape, np.int64)
        token_ids[is_filled] = tokens
        details = np.zeros((len(vectors), self._state_width + vectors.shape[1]), np.float32)
        return Texts(token_ids[:, :MOST_TOKENS], vectors, details)


class Judge(Reader):
    """For an index with another model than the shipped one, it must encode the replies again."""

    def __init__(self, index_model: Model) -> None:
        self._run, weights = _shipped()
        self._is_own = index_model.artifact.files[INT8_WEIGHTS]["xxh3"] == weights
        super().__init__(index_model if self._is_own else _shipped_model())

    def stored(self, encoded: EncodedReplies, texts: Sequence[str]) -> Texts:
        """The replies of an index."""
        if self._is_own:
            return self.replies(encoded)
        replies = self.facts(texts)
        replies.details[:] = 0
        return replies

    def compare(self, texts: Texts, facts: Texts, always: Sequence[int] = ()) -> Verdicts:
        """Each text with the facts that `always` names, and then with those nearest to it."""
        pairs = np.argsort(-(texts.vectors @ facts.vectors.T))[:, :_NEAREST]
        if always:
            pairs = np.hstack([np.broadcast_to(always, (len(pairs), len(always))), pairs])
        if len(facts.vectors) > pairs.size:
            used, places = np.unique(pairs, return_inverse=True)
            facts, pairs = facts.take(used), places.reshape(pairs.shape)
        return self._verdicts(texts, facts, pairs)

    def asks(self, message: Texts, facts: Texts) -> Floats:
        """For each fact, the chance that the one message asks about it."""
        asks: Floats = self._verdicts(message, facts, np.arange(len(facts.vectors))[None]).asks[0]
        return asks

    def _verdicts(self, texts: Texts, facts: Texts, pairs: Rows) -> Verdicts:
        return Verdicts(*self._run(*texts, *facts, pairs)[0])


@cache
def _shipped_model() -> Model:
    return Model.load()


@cache
def _shipped() -> tuple[Runner, str]:
    """With the checksum of the weights that it was trained on."""
    artifact = open_artifact(JUDGE, "guard")
    return graph_runner(artifact.path(GRAPH)), artifact.info["model"]

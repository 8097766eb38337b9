"""A trained model, as it serves."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from corpora.artifacts import Artifact
from indexes.codes import Codes, Floats, Rows
from retriever.models import files
from retriever.models.checks import as_persona, as_texts
from retriever.models.config import NetworkConfig
from retriever.models.encoding import Memory, TextEncoder
from retriever.models.inputs import PADDING, PERSONA, memory_slots, word_counts
from retriever.models.replies import EncodedReplies
from retriever.models.runtime import int8_runners

_RERANKED_AT_ONCE = 256


class Context(NamedTuple):
    """A conversation and persona, read and ready to be matched with replies."""

    query: Floats
    vectors: Floats
    states: Floats
    roles: Rows
    words: Floats


class Model:
    """Scores replies for a conversation and a persona. Threads may share one."""

    def __init__(self, artifact: Artifact, *, float32: bool = False, rerank: bool = True) -> None:
        self.artifact = artifact
        self.config = NetworkConfig(**artifact.info["network"])
        self.reranks = rerank and self.config.reranks
        if float32:
            from retriever.models.float32 import float_runners  # brings in torch

            self._run = float_runners(artifact)
        else:
            self._run = int8_runners(artifact)
        tokenizer = Tokenizer.from_file(str(artifact.path(files.TOKENIZER)))
        self.encoder = TextEncoder(tokenizer, self._run["encode"])
        light = self._run.get("encode-persona")
        self._persona_encoder = TextEncoder(tokenizer, light) if light else None

    @classmethod
    def load(cls, path: str | Path | None = None, *, float32: bool = False, rerank: bool = True) -> "Model":
        """Load a model folder, the model inside an index or, without a path, the shipped one.

        `float32` runs the network in torch, not as its int8 export.
        `rerank=False` stops at the inner product.
        """
        return cls(files.open_model(path), float32=float32, rerank=rerank)

    def score(
        self, history: Sequence[str], candidates: Sequence[str], *, persona: Sequence[str] | None = None
    ) -> list[float]:
        """One score for each candidate; higher is better. `history` ends with the partner's turn."""
        context, texts = self.read(history, persona), as_texts(candidates, "candidates")
        if not texts:
            return []
        scores: list[float] = self.match(context, self.encode(texts), np.arange(len(texts))).tolist()
        return scores

    def encode(self, replies: Sequence[str]) -> EncodedReplies:
        vectors, tokens, lengths = self.encoder.replies(replies)
        return EncodedReplies.of(Codes.of(vectors), tokens, lengths)

    def read(self, history: Sequence[str], persona: Sequence[str] | None) -> Context:
        texts, slot_roles = memory_slots(self.config, as_persona(persona), as_texts(history, "history"))
        memories = self.remember(texts or [""], slot_roles)
        roles = np.array(slot_roles or [PADDING], np.int64)
        vectors = np.array([memory.vector for memory in memories])
        query, states = self._run["query"](vectors, np.array([memory.state for memory in memories]), roles)
        longest = max(len(memory.words) for memory in memories)
        words = np.zeros((len(memories), longest, self.config.word_width), np.float32)
        for padded, memory in zip(words, memories, strict=True):
            padded[: len(memory.words)] = memory.words
        return Context(query, vectors, states, roles, words)

    def remember(self, texts: Sequence[str], roles: Sequence[int]) -> list[Memory]:
        """Encode slots, or fetch them from the cache. Persona sentences come first."""
        if not self._persona_encoder:
            return self.encoder.memories(texts)
        count = roles.count(PERSONA)
        return self._persona_encoder.memories(texts[:count]) + self.encoder.memories(texts[count:])

    def match(self, context: Context, replies: EncodedReplies, rows: Rows) -> Floats:
        """The final scores of some rows of `replies`."""
        if len(rows) > _RERANKED_AT_ONCE:
            parts = np.array_split(rows, -(-len(rows) // _RERANKED_AT_ONCE))
            return np.concatenate([self.match(context, replies, part) for part in parts])
        vectors = replies.codes.vectors(rows)
        scores: Floats = vectors @ context.query
        if self.reranks:
            (scores,) = self._run["rerank"](
                scores, *context[1:], *word_counts(*replies.tokens_of(rows)), vectors
            )
        return scores

    def sample_queries(self) -> Floats:
        """Query vectors of dialogues from the model's training."""
        return load_file(self.artifact.path(files.QUERIES))["queries"].astype(np.float32)

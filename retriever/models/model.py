"""A trained model, as it serves."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from math import ceil
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from corpora.artifacts import Artifact
from corpora.errors import InputError
from indexes.codes import Codes, Floats, Rows
from retriever.grounding.cues import Scene
from retriever.models import files
from retriever.models.checks import Goals, Knowledge, as_persona, as_scene, as_texts, refuse_chinese
from retriever.models.config import Device, NetworkConfig
from retriever.models.encoding import Memory, TextEncoder
from retriever.models.inputs import (
    GROUND_TOKENS,
    LAST_TURN,
    PADDING,
    PERSONA,
    memory_slots,
    slot_cues,
    word_counts,
)
from retriever.models.replies import EncodedReplies
from retriever.models.runtime import Runner, int8_runners
from retriever.models.tokenizer import reads_chinese

_USUAL_STEP = 16
_RERANKED_AT_ONCE = 256
_MOST_WORD_PAIRS = 16_000_000  # that are compared at once; bounds the memory for long texts

Precise = bool | str | Path
Slot = tuple[str, TextEncoder]  # a text, and what reads it


class Conversation(NamedTuple):
    """Checked."""

    history: Sequence[str]
    persona: Sequence[str] = ()
    scene: Scene | None = None


class Context(NamedTuple):
    """A conversation and persona, read and ready to be matched with replies."""

    query: Floats
    vectors: Floats
    states: Floats
    roles: Rows
    words: Floats
    picks: Floats | None = None  # of a grounded model: the log of the chance of each of the scene's slots

    @property
    def last_turn(self) -> Floats | None:
        """Its vector, unless the conversation is yet to start."""
        return next(iter(self.vectors[self.roles == LAST_TURN]), None)


class Model:
    """Scores replies for a conversation and a persona. Threads may share one."""

    def __init__(
        self,
        artifact: Artifact,
        *,
        float32: bool = False,
        rerank: bool = True,
        precise: Precise = False,
        device: Device = "cpu",
    ) -> None:
        if device not in get_args(Device):
            raise InputError(f"The device is {device!r}. Give 'cpu' or 'cuda'.")
        self.artifact, self.device = artifact, device
        self.config = NetworkConfig(**artifact.info["network"])
        self.reranks = rerank and self.config.reranks
        self._run = _runners(artifact, float32, device)
        tokenizer = Tokenizer.from_file(str(artifact.path(files.TOKENIZER)))
        self.encoder = TextEncoder(tokenizer, self._run["encode"], device=device)
        light, skim = self._run.get("encode-persona"), self._run.get("skim")
        self._persona_encoder = TextEncoder(tokenizer, light) if light else self.encoder
        self._skimmer = TextEncoder(tokenizer, skim, GROUND_TOKENS) if skim else None
        self.reads_chinese = reads_chinese(tokenizer)
        self.partner = None
        if precise:
            self.partner = Model.load(files.PRECISE_MODEL if precise is True else precise, device=device)

    @classmethod
    def load(
        cls,
        path: str | Path | None = None,
        *,
        float32: bool = False,
        rerank: bool = True,
        precise: Precise = False,
        device: Device = "cpu",
    ) -> "Model":
        """Load a model folder, the model inside an index or, without a path, the shipped one.

        `float32` runs the network in torch, not as its int8 export.
        `rerank=False` stops at the inner product.
        `precise` has a second model read the candidates too: the shipped one, or that in a folder.
        `device="cuda"` encodes text on the GPU.
        """
        return cls(files.open_model(path), float32=float32, rerank=rerank, precise=precise, device=device)

    def score(
        self,
        history: Sequence[str],
        candidates: Sequence[str],
        *,
        persona: Sequence[str] | None = None,
        profile: Sequence[str] | None = None,
        situation: str | None = None,
        goals: Goals = None,
        knowledge: Knowledge = None,
    ) -> list[float]:
        """One score for each candidate; higher is better. `history` ends with the partner's turn.

        Only a model that was trained on goals or knowledge reads the last four.
        """
        turns, texts = as_texts(history, "history"), as_texts(candidates, "candidates")
        scene = as_scene(turns, profile, situation, goals, knowledge)
        conversation = Conversation(turns, as_persona(persona), scene)
        self.require_readable(turns[-1:], "The last turn")
        self.require_readable(texts, "The candidates")
        if not texts:
            return []
        scores = self.match(next(self.read_all([conversation])), self.encode(texts))
        refined: list[float] = self.refined(scores, conversation, texts).tolist()
        return refined

    def require_readable(self, texts: Sequence[str], name: str) -> None:
        if not self.reads_chinese:
            refuse_chinese(texts, name)
        elif self.partner:
            self.partner.require_readable(texts, f"For --precise: {name.lower()}")

    def refined(self, scores: Floats, conversation: Conversation, texts: Sequence[str]) -> Floats:
        """This model's scores of the texts, blended with its partner's if it has one."""
        if not self.partner:
            return scores
        others = self.partner.match(next(self.partner.read_all([conversation])), self.partner.encode(texts))
        return blended(scores, others)

    def encode(self, replies: Sequence[str]) -> EncodedReplies:
        vectors, tokens, lengths = self.encoder.replies(replies)
        return EncodedReplies.of(Codes.of(vectors), tokens, lengths)

    def read(self, history: Sequence[str], persona: Sequence[str] | None) -> Context:
        return next(self.read_all([Conversation(as_texts(history, "history"), as_persona(persona))]))

    def read_all(self, conversations: Iterable[Conversation]) -> Iterator[Context]:
        """Their new texts are encoded together."""
        planned = list(map(self._slots, conversations))
        memories = _remember(set(chain(*(slots for slots, _, _ in planned))))
        for slots, roles, scene in planned:
            yield self._context([memories[slot] for slot in slots], np.array(roles, np.int64), scene)

    def _slots(self, conversation: Conversation) -> tuple[list[Slot], list[int], Scene | None]:
        texts, roles = memory_slots(self.config, conversation.persona, conversation.history)
        slots = [
            (text, self._persona_encoder if role == PERSONA else self.encoder)
            for text, role in zip(texts, roles, strict=True)
        ]
        if self._skimmer and (scene := conversation.scene):
            grounds = [(text, self._skimmer) for text in scene.texts]
            return slots + grounds, roles + [PERSONA] * len(grounds), scene
        return slots or [("", self.encoder)], roles or [PADDING], None

    def _context(self, memories: list[Memory], roles: Rows, scene: Scene | None) -> Context:
        vectors = np.array([memory.vector for memory in memories])
        inputs = [vectors, np.array([memory.state for memory in memories]), roles]
        if self.config.grounded:
            inputs.append(slot_cues(len(roles), scene))
        query, states, *picks = self._run["query"](*inputs)
        longest = max(len(memory.words) for memory in memories)
        words = np.zeros((len(memories), longest, self.config.word_width), np.float32)
        for padded, memory in zip(words, memories, strict=True):
            padded[: len(memory.words)] = memory.words
        return Context(query, vectors, states, roles, words, picks[0][-len(scene.texts) :] if scene else None)

    def match(self, context: Context, replies: EncodedReplies) -> Floats:
        """The replies' final scores."""
        word_pairs = context.words[..., 0].size * len(replies.tokens)
        count = min(len(replies), ceil(max(len(replies) / _RERANKED_AT_ONCE, word_pairs / _MOST_WORD_PAIRS)))
        if count > 1:
            runs = np.array_split(np.arange(len(replies)), count)
            return np.concatenate([self.match(context, replies.take(rows)) for rows in runs])
        vectors = replies.codes.vectors()
        scores: Floats = vectors @ context.query
        if self.reranks:
            (scores,) = self._run["rerank"](
                scores, *context[1:5], *word_counts(replies.tokens, replies.lengths), vectors
            )
        return scores

    @cached_property
    def usual_queries(self) -> Floats:
        return self.sample_queries()[::_USUAL_STEP].copy()

    def sample_queries(self) -> Floats:
        """Query vectors of dialogues from the model's training."""
        return load_file(self.artifact.path(files.QUERIES))["queries"].astype(np.float32)


def _runners(artifact: Artifact, float32: bool, device: Device) -> dict[str, Runner]:
    if not float32 and device == "cpu":
        return int8_runners(artifact)
    from retriever.models.float32 import float_runners  # brings in torch

    runners = float_runners(artifact, device)
    # The other stages are too small to be worth a GPU's launches.
    return runners if float32 else int8_runners(artifact) | {"encode": runners["encode"]}


def blended(scores: Floats, partners: Floats) -> Floats:
    blend: Floats = (scores + partners) / 2
    return blend


def _remember(slots: set[Slot]) -> dict[Slot, Memory]:
    """Encode slots, or fetch them from the cache."""
    memories: dict[Slot, Memory] = {}
    for encoder in {encoder for _, encoder in slots}:
        own = [slot for slot in slots if slot[1] is encoder]
        memories.update(zip(own, encoder.memories([text for text, _ in own]), strict=True))
    return memories

"""The one network that is trained, and whose export is served."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from retriever.models.config import NetworkConfig
from retriever.models.encoder import Bucket, Encoder
from retriever.models.grounded import GroundedMemory, Skimmer
from retriever.models.lexicon import Lexicon
from retriever.models.matcher import Matcher
from retriever.models.memory import MEMORIES
from retriever.models.tokenizer import prepare_tokenizer


class Encoded(NamedTuple):
    vectors: Tensor  # (text, width), of unit length: the text as a reply
    states: Tensor  # (text, state_width): the text as a memory
    words: Tensor  # (text, token, word_width)


class Network(nn.Module):
    """Every text is encoded alone, so one pass serves as context, answer and negative, and can be cached."""

    def __init__(self, base: Encoder, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.base = base
        self.tokenizer = prepare_tokenizer(base.tokenizer, config.max_tokens, keep_case=config.keep_case)
        self.to_vector = nn.Linear(base.width, config.width)
        self.to_state = nn.Linear(base.width, config.state_width)
        self.to_word = (
            nn.Linear(base.token_width, config.word_width, bias=False) if base.token_width else None
        )
        if self.to_word:
            nn.init.zeros_(self.to_word.weight)
        self.lexicon = Lexicon(base.embeddings.num_embeddings, config.word_width)
        self.memory = (GroundedMemory if config.grounded else MEMORIES[config.arch])(config)
        self.skimmer = Skimmer(config, self.lexicon.features.embedding_dim) if config.grounded else None
        self.log_scale = nn.Parameter(torch.tensor(20.0).log())
        self.matcher = Matcher(config) if config.reranks else None

    @torch.no_grad()
    def initialise(self, sample: list[Bucket], token_counts: Tensor) -> None:
        """Start reply vectors as the main axes of a sample's embeddings, which keeps its similarities."""
        pooled = torch.cat(
            [self.base.pool(self.base.read_buckets([bucket])[0], bucket[1]) for bucket in sample]
        )
        centred = pooled - pooled.mean(0)
        axes = torch.linalg.eigh(centred.T @ centred).eigenvectors.flip(1)[:, : self.config.width]
        # Rotated, so that all values have a like range when they are stored as bytes.
        weight = nn.init.orthogonal_(torch.empty(self.config.width, axes.shape[1])) @ axes.T
        self.to_vector.weight.copy_(weight)
        self.to_vector.bias.copy_(-weight @ pooled.mean(0))
        self.lexicon.initialise(self.base.embeddings.weight, token_counts)

    def encode(self, token_ids: Tensor, states: Tensor, mask: Tensor | None = None) -> Encoded:
        """From what the encoder read of the same texts."""
        pooled = self.base.pool(states, mask)
        if not self.config.reranks:
            words = pooled.new_zeros(pooled.shape[0], 1, self.config.word_width)
        else:
            words = self.lexicon.words(token_ids)
            words = words + 0.1 * self.to_word(states) if self.to_word else words
            words = words if mask is None else words * mask[..., None]
        return Encoded(normalize(self.to_vector(pooled), dim=-1), self.to_state(pooled), words)

    def skim(self, token_ids: Tensor, mask: Tensor | None = None) -> Encoded:
        assert self.skimmer
        return Encoded(*self.skimmer(self.lexicon, token_ids, mask))

    def query(
        self, vectors: Tensor, states: Tensor, roles: Tensor, cues: Tensor | None = None
    ) -> tuple[Tensor, ...]:
        """The vector whose inner product with a reply's is the first score, and the slots' final states.

        A grounded network takes `cues`, and gives its picks too.
        """
        if isinstance(self.memory, GroundedMemory) and cues is not None:
            query, *rest = self.memory.ground(vectors, states, roles, cues)
        else:
            query, *rest = self.memory(vectors, states, roles)
        return normalize(query.float(), dim=-1) * self.log_scale.exp(), *rest

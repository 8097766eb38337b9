"""The one network that is trained, and whose export is served."""

from typing import NamedTuple

import torch
from sentence_transformers import SentenceTransformer
from torch import Tensor, nn
from torch.nn.functional import normalize

from retriever.models.base import input_embeddings, text_tokenizer
from retriever.models.config import NetworkConfig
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

    def __init__(self, base: SentenceTransformer, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.base = base
        self.tokenizer = prepare_tokenizer(text_tokenizer(base), config.max_tokens)
        # Fixed, so that words outside the training data stay comparable with those in it.
        embeddings = input_embeddings(base).requires_grad_(False)
        with torch.no_grad():
            probe = base.eval()({"input_ids": torch.tensor([self.tokenizer.encode("a").ids])})
        self.to_vector = nn.Linear(probe["sentence_embedding"].shape[-1], config.width)
        self.to_state = nn.Linear(self.to_vector.in_features, config.state_width)
        self.to_word = nn.Linear(probe["token_embeddings"].shape[-1], config.word_width, bias=False)
        nn.init.zeros_(self.to_word.weight)
        self.lexicon = Lexicon(len(embeddings.weight), config.word_width)
        self.memory = MEMORIES[config.arch](config)
        self.log_scale = nn.Parameter(torch.tensor(20.0).log())
        self.matcher = Matcher(config) if config.reranks else None

    @torch.no_grad()
    def initialise(self, sample: list[tuple[Tensor, Tensor]], token_counts: Tensor) -> None:
        """Start reply vectors as the main axes of a sample's embeddings, which keeps its similarities."""
        pooled = torch.cat([self._pool(self.read(token_ids, mask), mask) for token_ids, mask in sample])
        centred = pooled - pooled.mean(0)
        axes = torch.linalg.eigh(centred.T @ centred).eigenvectors.flip(1)[:, : self.config.width]
        # Rotated, so that all values have a like range when they are stored as bytes.
        weight = nn.init.orthogonal_(torch.empty(self.config.width, axes.shape[1])) @ axes.T
        self.to_vector.weight.copy_(weight)
        self.to_vector.bias.copy_(-weight @ pooled.mean(0))
        self.lexicon.initialise(input_embeddings(self.base).weight, token_counts)

    def read(self, token_ids: Tensor, mask: Tensor | None = None) -> Tensor:
        """The transformer's state for each token. Without a mask, the texts have one length."""
        tokens: Tensor = self.base[0]({"input_ids": token_ids} | _masking(mask))["token_embeddings"]
        return tokens

    def encode(self, token_ids: Tensor, tokens: Tensor, mask: Tensor | None = None) -> Encoded:
        """From what `read` gave for the same texts."""
        pooled = self._pool(tokens, mask)
        words = self.lexicon.words(token_ids) + 0.1 * self.to_word(tokens)
        return Encoded(
            normalize(self.to_vector(pooled), dim=-1),
            self.to_state(pooled),
            words if mask is None else words * mask[..., None],
        )

    def query(self, vectors: Tensor, states: Tensor, roles: Tensor) -> tuple[Tensor, Tensor]:
        """The vector whose inner product with a reply's is the first score, and the slots' final states."""
        query, states = self.memory(vectors, states, roles)
        return normalize(query.float(), dim=-1) * self.log_scale.exp(), states

    def _pool(self, tokens: Tensor, mask: Tensor | None) -> Tensor:
        features = {"token_embeddings": tokens} | _masking(mask)
        for module in list(self.base)[1:]:
            features = module(features)
        pooled = features["sentence_embedding"]
        scaled: Tensor = normalize(pooled, dim=-1) * pooled.shape[-1] ** 0.5
        return scaled


def _masking(mask: Tensor | None) -> dict[str, Tensor]:
    return {} if mask is None else {"attention_mask": mask}

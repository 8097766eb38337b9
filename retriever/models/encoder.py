"""One text in; its reply vector, its state as a memory, and a vector for each of its words out."""

from typing import NamedTuple

import torch
from sentence_transformers import SentenceTransformer
from torch import Tensor, nn
from torch.nn.functional import normalize

from retriever.models.config import NetworkConfig


class Encoded(NamedTuple):
    vectors: Tensor  # (text, width), unit length
    states: Tensor  # (text, memory_width)
    words: Tensor  # (text, token, word_width), zero at padding


class TextEncoder(nn.Module):
    def __init__(self, base: SentenceTransformer, config: NetworkConfig) -> None:
        super().__init__()
        self.base = base
        self.x = config.x
        hidden = base.get_embedding_dimension()
        table = base[0].auto_model.get_input_embeddings().weight.detach()
        self.to_vector = nn.Linear(hidden, config.width)
        self.to_state = nn.Linear(hidden, config.memory_width)
        self.to_word = nn.Linear(hidden, config.word_width, bias=False)
        nn.init.zeros_(self.to_word.weight)
        self.lex = nn.Linear(table.shape[1], config.word_width + 8)
        t = normalize(table - table.mean(0), dim=-1)
        self.register_buffer("table", t * table.shape[1] ** 0.5)
        with torch.no_grad():
            nn.init.orthogonal_(self.lex.weight)
            self.lex.bias.zero_()
            if self.x.get("pca_words"):
                self.lex.weight[:-8] = torch.linalg.svd(t[1000:15000], full_matrices=False).Vh[
                    : config.word_width
                ]
        self.word_width = config.word_width

    def lexicon(self, ids):
        out = self.lex(self.table[ids])
        return normalize(out[..., :-8], dim=-1), out[..., -8:]

    def forward(self, token_ids: Tensor, mask: Tensor) -> Encoded:
        features = self.base({"input_ids": token_ids, "attention_mask": mask})
        pooled = features["sentence_embedding"]
        pooled = normalize(pooled, dim=-1) * pooled.shape[-1] ** 0.5
        words = self.lexicon(token_ids)[0]
        if self.x.get("contextual", 1):
            words = words + self.to_word(features["token_embeddings"]) * self.x.get("ctx_scale", 0.2)
        return Encoded(
            normalize(self.to_vector(pooled).float(), dim=-1), self.to_state(pooled), words * mask[..., None]
        )

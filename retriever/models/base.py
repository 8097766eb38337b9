"""A pre-trained sentence-transformers encoder."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import torch
from sentence_transformers import SentenceTransformer
from torch import Tensor, nn
from torch.nn.functional import normalize
from transformers.utils import logging

from corpora.errors import InputError
from retriever.models.encoder import Bucket, Encoder
from retriever.models.packing import can_pack, packed_token_states


class Pretrained(Encoder):
    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.model = model.eval()
        self.tokenizer = model.tokenizer.backend_tokenizer
        # Fixed, so that words outside the training data stay comparable with those in it.
        self.embeddings.requires_grad_(False)
        with torch.no_grad():
            probe = self.read(torch.tensor([model.tokenizer("a")["input_ids"]]))
            self.width, self.token_width = self.pool(probe, None).shape[-1], probe.shape[-1]

    @property
    def core(self) -> Any:
        return self.model[0].auto_model

    @property
    def embeddings(self) -> nn.Embedding:
        embeddings: nn.Embedding = self.core.get_input_embeddings()
        return embeddings

    def freeze(self, count: int) -> None:
        """Fix the lowest layers, and all that comes before them."""
        layers = next(module for module in self.core.modules() if isinstance(module, nn.ModuleList))
        if count >= len(layers):
            raise InputError(f"The encoder has {len(layers)} layers. Freeze fewer than that.")
        first_free = next(layers[count].parameters())
        for parameter in takewhile(lambda parameter: parameter is not first_free, self.core.parameters()):
            parameter.requires_grad_(False)

    def read(self, token_ids: Tensor, mask: Tensor | None = None) -> Tensor:
        tokens: Tensor = self.model[0]({"input_ids": token_ids} | _masking(mask))["token_embeddings"]
        return tokens

    def read_buckets(self, buckets: Sequence[Bucket]) -> list[Tensor]:
        if can_pack(self.core):
            return packed_token_states(self.core, buckets)
        return [self.read(*bucket) for bucket in buckets]

    def pool(self, states: Tensor, mask: Tensor | None) -> Tensor:
        features = {"token_embeddings": states} | _masking(mask)
        for module in list(self.model)[1:]:
            features = module(features)
        pooled = features["sentence_embedding"]
        scaled: Tensor = normalize(pooled, dim=-1) * pooled.shape[-1] ** 0.5
        return scaled

    def save_shape(self, folder: Path) -> None:
        """Save what rebuilds the encoder, but not its transformer's weights: the network's file has those."""
        self.model.save(str(folder), create_model_card=False)
        for weights in folder.glob("model*.safetensors*"):
            weights.unlink()


def load_base(name: str) -> Pretrained:
    """Load an encoder from the Hugging Face hub or a folder."""
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        # For short texts on a CPU, plain attention trains nearly twice as fast as the fused kind.
        options = {"attn_implementation": "eager", "dtype": torch.float32}
        base = SentenceTransformer(name, device="cpu", model_kwargs=options)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{name} can't be loaded as an encoder ({str(error).splitlines()[0]}). Give `default`, a folder "
            "made by `retriever train`, or a sentence-transformers folder or hub name."
        ) from error
    if not hasattr(base[0], "auto_model") or not hasattr(base.tokenizer, "backend_tokenizer"):
        raise InputError(f"{name} is not a transformer with a fast tokenizer. Choose another encoder.")
    return Pretrained(base)


def _masking(mask: Tensor | None) -> dict[str, Tensor]:
    return {} if mask is None else {"attention_mask": mask}

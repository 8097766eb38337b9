"""The sentence-transformers encoder under a network."""

from pathlib import Path
from typing import Any

import torch
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer
from torch import nn
from transformers.utils import logging

from corpora.errors import InputError


def load_base(name: str) -> SentenceTransformer:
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
    return base


def save_base_shape(base: SentenceTransformer, folder: Path) -> None:
    """Save what rebuilds the encoder, but not its transformer's weights: the network's file has those."""
    base.save(str(folder), create_model_card=False)
    for weights in folder.glob("model*.safetensors*"):
        weights.unlink()


def transformer(base: SentenceTransformer) -> Any:
    return base[0].auto_model


def input_embeddings(base: SentenceTransformer) -> nn.Embedding:
    embeddings: nn.Embedding = transformer(base).get_input_embeddings()
    return embeddings


def text_tokenizer(base: SentenceTransformer) -> Tokenizer:
    tokenizer: Tokenizer = base.tokenizer.backend_tokenizer
    return tokenizer

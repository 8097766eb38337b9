"""The lowest layers of the screen and of the judge: a vector for each token, read with its neighbours."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from retriever.models.base import load_base
from retriever.models.config import BASE_ENCODER
from retriever.models.lexicon import main_axes

WIDTH = 64


def word_table() -> Tensor:
    """The base encoder's input embeddings, narrowed. They relate words that training never shows."""
    return main_axes(load_base(BASE_ENCODER).embeddings.weight.detach(), WIDTH)


class Neighbourhood(nn.Module):
    """A convolution over three tokens, as one matrix product. Padding must be zero."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.mix = nn.Linear(3 * inputs, outputs)

    def forward(self, words: Tensor) -> Tensor:
        padded = pad(words, (0, 0, 1, 1))
        return self.mix(torch.cat([padded[:, :-2], words, padded[:, 2:]], -1)).relu()

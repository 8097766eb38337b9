"""What a token id says without context, so that a stored reply's words can be matched without encoding it."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

TRAITS = 8
_FEATURES = 96


def main_axes(embeddings: Tensor, width: int) -> Tensor:
    """Each token along the axes of most variance, with values of about 1."""
    centred = normalize(embeddings - embeddings.mean(0), dim=-1)
    axes = torch.linalg.eigh(centred.T @ centred).eigenvectors.flip(1)[:, :width]
    narrowed: Tensor = normalize(centred @ axes, dim=-1) * axes.shape[1] ** 0.5
    return narrowed


class Lexicon(nn.Module):
    """A learned view of fixed features, so that words which training never saw are matched just as well."""

    def __init__(self, vocabulary: int, width: int) -> None:
        super().__init__()
        self.features = nn.Embedding(vocabulary, _FEATURES).requires_grad_(False)
        self.to_word = nn.Linear(_FEATURES, width, bias=False)
        self.to_traits = nn.Linear(_FEATURES, TRAITS)

    @torch.no_grad()
    def initialise(self, embeddings: Tensor, counts: Tensor) -> None:
        """Features are the main axes of the encoder's input embeddings and, last, how rare the token is."""
        features, narrowed = self.features.weight.zero_(), main_axes(embeddings, _FEATURES - 1)
        features[:, : narrowed.shape[1]] = narrowed
        features[:, -1] = 3 - 6 * counts.log1p() / counts.max().log1p()
        nn.init.orthogonal_(self.to_word.weight)[:, -1] = 0
        self.to_traits.weight.mul_(0.3)[:, -1] = torch.linspace(1, -0.5, TRAITS)

    def words(self, token_ids: Tensor) -> Tensor:
        return normalize(self.to_word(self.features(token_ids)), dim=-1)

    def traits(self, token_ids: Tensor) -> Tensor:
        traits: Tensor = self.to_traits(self.features(token_ids))
        return traits

"""What a network asks of the encoder under it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from tokenizers import Tokenizer
from torch import Tensor, nn

Bucket = tuple[Tensor, Tensor]  # token ids, padded on the right, and their mask


class Encoder(nn.Module, ABC):
    """Without a mask, as in serving, the texts of a call have one length."""

    tokenizer: Tokenizer
    width: int
    token_width: int | None = None  # if `read` gives a state for each token

    @property
    @abstractmethod
    def core(self) -> nn.Module:
        """The part whose weights a model stores."""

    @property
    @abstractmethod
    def embeddings(self) -> nn.Embedding: ...

    @abstractmethod
    def read(self, token_ids: Tensor) -> Tensor:
        """The costly part, which may run in low precision."""

    @abstractmethod
    def read_buckets(self, buckets: Sequence[Bucket]) -> list[Tensor]:
        """`read` for a training batch."""

    @abstractmethod
    def pool(self, states: Tensor, mask: Tensor | None) -> Tensor:
        """From what was read, one vector for each text."""

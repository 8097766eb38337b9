"""The encoders of Mazaré et al. (2018), which start from no pre-trained weights."""

from abc import abstractmethod
from collections.abc import Callable, Sequence

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import embedding, embedding_bag, gelu, pad

from retriever.models.attention import attend
from retriever.models.encoder import Bucket, Encoder

WIDTH = 192
_LAYERS = 2
_MOST_POSITIONS = 512
_ROWS_STEP = 512
_WORD_SCALE = 8.0  # word vectors are stored small, so that the rare ones learn as fast as the layers


class Sums(nn.Module):
    """A dense layer over word vectors, summed and divided by the square root of the length."""

    def __init__(self) -> None:
        super().__init__()
        self.dense = nn.Linear(WIDTH, WIDTH)
        nn.init.orthogonal_(self.dense.weight, 0.5)
        nn.init.zeros_(self.dense.bias)

    def forward(self, words: Tensor) -> Tensor:
        return torch.tanh(self.dense(words)).sum(1) / torch.ones_like(words[..., :1]).sum(1).sqrt()

    def of_buckets(self, table: Tensor, buckets: Sequence[Bucket]) -> list[Tensor]:
        """The layer runs once for each distinct word, not for each use."""
        with torch.autocast(table.device.type, enabled=False):
            lengths = torch.cat([mask.sum(1) for _, mask in buckets])
            places = torch.cat([places[mask.bool()] for places, mask in buckets])
            sums = embedding_bag(
                places, torch.tanh(self.dense(table)), lengths.cumsum(0) - lengths, mode="sum"
            )
        return list(torch.split(sums / lengths[:, None].sqrt(), [len(mask) for _, mask in buckets]))


class Scratch(Encoder):
    """Persona sentences outnumber turns many times, so as in the paper each is read as a bag of words."""

    width = WIDTH

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.tokenizer = tokenizer
        self.words = nn.Embedding(tokenizer.get_vocab_size(), WIDTH)
        self.persona = Sums()

    @property
    def core(self) -> nn.Module:
        return self

    @property
    def embeddings(self) -> nn.Embedding:
        return self.words

    def read(self, token_ids: Tensor) -> Tensor:
        summaries: Tensor = self(_WORD_SCALE * self.words(token_ids))
        return summaries

    def read_persona(self, token_ids: Tensor) -> Tensor:
        summaries: Tensor = self.persona(_WORD_SCALE * self.words(token_ids))
        return summaries

    def read_buckets(self, buckets: Sequence[Bucket], personas: Sequence[Bucket] = ()) -> list[Tensor]:
        # One look-up, since each would fill a gradient as large as the vocabulary.
        everything = [*buckets, *personas]
        distinct, places = torch.unique(
            torch.cat([ids.flatten() for ids, _ in everything]), return_inverse=True
        )
        table = _WORD_SCALE * self.words(distinct)
        parts = places.split([mask.numel() for _, mask in everything])
        local = [(part.view_as(mask), mask) for part, (_, mask) in zip(parts, everything, strict=True)]
        turns = self.of_buckets(table, local[: len(buckets)])
        return turns + (self.persona.of_buckets(table, local[len(buckets) :]) if personas else [])

    @abstractmethod
    def of_buckets(self, table: Tensor, buckets: Sequence[Bucket]) -> list[Tensor]:
        """`forward` for padded texts, whose words are places in `table`."""

    def pool(self, states: Tensor, mask: Tensor | None) -> Tensor:
        return states


class BagOfWords(Scratch):
    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        self.sums = Sums()
        self.sums.load_state_dict(self.persona.state_dict())  # so that shared words match from the start

    def forward(self, words: Tensor) -> Tensor:
        sums: Tensor = self.sums(words)
        return sums

    def of_buckets(self, table: Tensor, buckets: Sequence[Bucket]) -> list[Tensor]:
        return self.sums.of_buckets(table, buckets)


class Lstm(Scratch):
    """Two bidirectional layers; the last state of each direction.

    Each direction is an LSTM of its own over right-padded texts: a CPU has no fast kernel for packed ones.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        # The first layer starts with a short memory and the second with a long one. Started at random,
        # the last state would know only the last few words, and take many epochs to learn better.
        self.onward, self.backward = (nn.ModuleList([_lstm(1, -2), _lstm(-1.5, 4)]) for _ in range(2))

    def forward(self, words: Tensor, mask: Tensor | None = None) -> Tensor:
        for onward, backward in zip(self.onward, self.backward, strict=True):
            ahead, behind = onward(words)[0], backward(_reversed(words, mask))[0]
            words = torch.cat([ahead, _reversed(behind, mask)], -1)
        states = torch.cat([ahead, behind], -1)
        return states[:, -1] if mask is None else states[torch.arange(len(mask)), mask.sum(1) - 1]

    def of_buckets(self, table: Tensor, buckets: Sequence[Bucket]) -> list[Tensor]:
        with torch.autocast(table.device.type, enabled=table.is_cuda):
            return [self(embedding(places, table), mask) for places, mask in buckets]


def _lstm(entry: float, keep: float) -> nn.LSTM:
    """One that starts as a running sum of its inputs, under gates with these biases."""
    lstm = nn.LSTM(WIDTH, WIDTH // 2, batch_first=True)
    with torch.no_grad():
        for parameter in lstm.parameters():
            parameter.zero_()
        nn.init.orthogonal_(lstm.get_parameter("weight_ih_l0").chunk(4)[2])
        lstm.get_parameter("bias_ih_l0").view(4, -1).add_(torch.tensor([[entry], [keep], [0], [2]]))
    return lstm


def _reversed(states: Tensor, mask: Tensor | None) -> Tensor:
    if mask is None:
        return states.flip(1)
    texts, length = mask.shape
    places = (mask.sum(1, keepdim=True) - 1 - torch.arange(length, device=mask.device)) % length
    rows = places + length * torch.arange(texts, device=mask.device)[:, None]
    return states.flatten(0, 1).index_select(0, rows.flatten()).view_as(states)


class Transformer(Scratch):
    """Self-attention layers; the mean over positions."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        self.positions = nn.Parameter(0.02 * torch.randn(_MOST_POSITIONS, WIDTH))
        self.layers = nn.ModuleList(_Layer() for _ in range(_LAYERS))
        self.out = nn.Linear(WIDTH, WIDTH)
        self.out.load_state_dict(self.persona.dense.state_dict())

    def forward(self, words: Tensor) -> Tensor:
        states = self._placed(words)
        for layer in self.layers:
            states = layer(states, attend)
        return self._summary(states.mean(1))

    def of_buckets(self, table: Tensor, buckets: Sequence[Bucket]) -> list[Tensor]:
        """All tokens pass the dense layers as one matrix, of few shapes: see `packing`."""
        masks = [mask for _, mask in buckets]
        spare = -sum(mask.numel() for mask in masks) % _ROWS_STEP

        def join(parts: list[Tensor]) -> Tensor:
            return pad(torch.cat([part.flatten(0, 1) for part in parts]), (0, 0, 0, spare))

        def split(rows: Tensor) -> list[tuple[Tensor, Tensor]]:
            parts = torch.split(rows, [*(mask.numel() for mask in masks), spare])
            return [(part.view(*mask.shape, -1), mask) for part, mask in zip(parts, masks, strict=False)]

        def attend_by_bucket(heads: Tensor) -> Tensor:
            with torch.autocast(heads.device.type, enabled=False):
                return join([attend(*bucket) for bucket in split(heads.float())])

        states = join([self._placed(embedding(places, table)) for places, _ in buckets])
        for layer in self.layers:
            states = layer(states, attend_by_bucket)
        with torch.autocast(table.device.type, enabled=False):
            shares = [(part, mask / mask.sum(1, keepdim=True)) for part, mask in split(states)]
            return [self._summary((part * share[..., None]).sum(1)) for part, share in shares]

    def _placed(self, words: Tensor) -> Tensor:
        return words + embedding(torch.arange(words.shape[1], device=words.device), self.positions)

    def _summary(self, mean: Tensor) -> Tensor:
        summary: Tensor = self.out(4 * mean)
        return summary


class _Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.before_attention, self.before_feed = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.to_heads, self.from_heads = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH, bias=False)
        self.widen, self.narrow = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(2 * WIDTH, WIDTH, bias=False)
        # So the encoder starts as a mean of word vectors, which already matches shared words.
        nn.init.zeros_(self.from_heads.weight)
        nn.init.zeros_(self.narrow.weight)

    def forward(self, states: Tensor, mix: Callable[[Tensor], Tensor]) -> Tensor:
        states = states + 0.1 * self.from_heads(mix(self.to_heads(self.before_attention(states))))
        changed: Tensor = states + 0.1 * self.narrow(gelu(self.widen(self.before_feed(states))))
        return changed


SCRATCH_ENCODERS: dict[str, type[Scratch]] = {"bow": BagOfWords, "lstm": Lstm, "transformer": Transformer}

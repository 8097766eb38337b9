"""The network cut into the calls that serve a turn. Each is exported as one graph."""

from typing import ClassVar

from torch import Tensor, nn

from retriever.models.matcher import match_words
from retriever.models.network import Network
from retriever.models.scratch import Scratch


class Stage(nn.Module):
    """`inputs` gives each argument's axes: a name varies from call to call, a config field is fixed."""

    inputs: ClassVar[dict[str, tuple[str, ...]]]

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network


class Encode(Stage):
    inputs: ClassVar = {"token_ids": ("texts", "tokens")}

    def forward(self, token_ids: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.network.encode(token_ids, self.network.base.read(token_ids)))


class EncodePersona(Encode):
    def forward(self, token_ids: Tensor) -> tuple[Tensor, ...]:
        assert isinstance(self.network.base, Scratch)
        return tuple(self.network.encode(token_ids, self.network.base.read_persona(token_ids)))


class Skim(Encode):
    def forward(self, token_ids: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.network.skim(token_ids))


class Query(Stage):
    inputs: ClassVar = {
        "vectors": ("slots", "width"),
        "states": ("slots", "state_width"),
        "roles": ("slots",),
    }

    def forward(self, vectors: Tensor, states: Tensor, roles: Tensor) -> tuple[Tensor, ...]:
        return tuple(part[0] for part in self.network.query(vectors[None], states[None], roles[None]))


class GroundedQuery(Stage):
    inputs: ClassVar = {**Query.inputs, "cues": ("slots", "cues")}

    def forward(self, vectors: Tensor, states: Tensor, roles: Tensor, cues: Tensor) -> tuple[Tensor, ...]:
        return tuple(
            part[0] for part in self.network.query(vectors[None], states[None], roles[None], cues[None])
        )


class Rerank(Stage):
    inputs: ClassVar = {
        "first_scores": ("candidates",),
        **Query.inputs,
        "words": ("slots", "tokens", "word_width"),
        "vocabulary_ids": ("vocabulary",),
        "counts": ("candidates", "vocabulary"),
        "replies": ("candidates", "width"),
    }

    def forward(
        self,
        first_scores: Tensor,
        vectors: Tensor,
        states: Tensor,
        roles: Tensor,
        words: Tensor,
        vocabulary_ids: Tensor,
        counts: Tensor,
        replies: Tensor,
    ) -> tuple[Tensor, ...]:
        lexicon, matcher = self.network.lexicon, self.network.matcher
        assert matcher is not None
        matches = match_words(words, lexicon.words(vocabulary_ids))
        turn = (part[None] for part in (first_scores, vectors, states, roles, matches))
        return (matcher(*turn, lexicon.traits(vocabulary_ids), counts, replies)[0],)


def stages(network: Network) -> dict[str, Stage]:
    config = network.config
    kinds: dict[str, type[Stage]] = {"encode": Encode, "query": Query}
    if config.from_scratch and config.use_persona:
        kinds["encode-persona"] = EncodePersona
    if config.grounded:
        kinds |= {"skim": Skim, "query": GroundedQuery}
    if config.reranks:
        kinds["rerank"] = Rerank
    return {name: kind(network).eval() for name, kind in kinds.items()}

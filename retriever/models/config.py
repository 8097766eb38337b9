"""The shape of a network, as a model's manifest records it."""

from dataclasses import dataclass
from typing import Literal

Arch = Literal["bi", "memory", "full"]
Device = Literal["cpu", "cuda"]
EncoderKind = Literal["pretrained", "bow", "lstm", "transformer"]

BASE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def encoder_name(init: str | None) -> str:
    return MULTILINGUAL_ENCODER if init == "multilingual" else init or BASE_ENCODER


@dataclass(frozen=True)
class NetworkConfig:
    arch: Arch = "full"
    encoder: EncoderKind = "pretrained"
    use_persona: bool = True
    history: int = 12  # the most recent turns that are read
    max_tokens: int = 128  # of one turn, reply or persona sentence
    keep_case: bool = False  # and curly quotation marks, and whatever else shows how someone types
    width: int = 192  # of the stored reply vectors
    state_width: int = 256
    word_width: int = 48
    grounded: bool = False  # it reads profile, situation, goals and facts

    @property
    def from_scratch(self) -> bool:
        return self.encoder != "pretrained"

    @property
    def cues(self) -> int:
        """Of each slot of a grounded network."""
        from retriever.grounding.cues import CUES  # `--help` needs no NumPy

        return len(CUES)

    @property
    def reranks(self) -> bool:
        return self.arch == "full"

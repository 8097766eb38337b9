"""Ways in which training examples are varied: reworded personas, and replies with their fact swapped."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from corpora.errors import InputError
from corpora.example import Example
from corpora.repeats import wording_key
from retriever.models.network import Network
from retriever.training.batches import roughen
from retriever.training.swaps import Swaps

_REWORDED = 0.35  # of the personas in a batch


@dataclass(frozen=True)
class Variation:
    paraphrases: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by `wording_key`
    swaps: Swaps | None = None
    swapped_share: float = 0.0

    @classmethod
    def of(
        cls,
        network: Network,
        examples: Sequence[Example],
        swapped_share: float,
        paraphrases: Mapping[str, Sequence[str]],
    ) -> "Variation":
        sentences = dict.fromkeys(sentence for example in examples for sentence in example.persona)
        if paraphrases and not any(wording_key(sentence) in paraphrases for sentence in sentences):
            raise InputError("No paraphrase is of a persona sentence in the data. Put the sentence first.")
        swaps = Swaps(sentences, network.tokenizer, network.base.embeddings.weight) if swapped_share else None
        return cls(paraphrases, swaps, swapped_share)

    def varied(self, examples: Sequence[Example], rng: random.Random) -> list[Example]:
        if self.paraphrases:
            # One wording for all of a persona's turns, so that it is still encoded once.
            personas = {own: self._reworded(own, rng) for own in dict.fromkeys(e.persona for e in examples)}
            examples = [replace(example, persona=personas[example.persona]) for example in examples]
        return [roughen(example, rng) for example in examples]

    def swapped_replies(self, examples: Sequence[Example], rng: random.Random) -> list[str]:
        if not self.swaps:
            return []
        chosen = (example for example in examples if rng.random() < self.swapped_share)
        return [text for e in chosen if (text := self.swaps.swapped(e.response, e.persona, rng))]

    def _reworded(self, persona: tuple[str, ...], rng: random.Random) -> tuple[str, ...]:
        if rng.random() >= _REWORDED:
            return persona
        return tuple(rng.choice(self.paraphrases.get(wording_key(own), [own])) for own in persona)

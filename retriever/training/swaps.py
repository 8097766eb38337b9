"""A reply with its fact swapped: a word that it shares with the persona becomes another of its kind."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Sequence

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import normalize

_WORD = re.compile(r"\w+")
_COMMON = 0.006  # a word in a larger share of the persona sentences is no fact
_MOST_WORDS = 10_000
_NEAREST, _KEPT = 2, 8  # the very nearest words are mostly synonyms
_STEM = 3


class Swaps:
    def __init__(self, sentences: Iterable[str], tokenizer: Tokenizer, embeddings: Tensor) -> None:
        """`sentences` are of personas. Words are of a kind if their `embeddings` are close."""
        distinct = dict.fromkeys(sentences)
        counts = Counter(word for own in distinct for word in dict.fromkeys(_WORD.findall(own.lower())))
        most = max(3, _COMMON * len(distinct))
        words = [word for word, count in counts.most_common() if count <= most][:_MOST_WORDS]
        encodings = tokenizer.encode_batch(words, add_special_tokens=False)
        tokens = {word: one.ids[0] for word, one in zip(words, encodings, strict=True) if len(one.ids) == 1}
        words, vectors = list(tokens), normalize(embeddings.detach()[list(tokens.values())], dim=-1)
        nearest = torch.topk(vectors @ vectors.T, min(len(words), 3 * _KEPT)).indices.tolist()
        self._others = {
            word: [words[n] for n in own if words[n][:_STEM] != word[:_STEM]][_NEAREST:][:_KEPT]
            for word, own in zip(words, nearest, strict=True)
        }

    def swapped(self, reply: str, persona: Sequence[str], rng: random.Random) -> str | None:
        known = set(_WORD.findall(" ".join(persona).lower()))
        facts = [word for word in _WORD.findall(reply.lower()) if word in known and self._others.get(word)]
        if not facts:
            return None
        fact = rng.choice(facts)
        other = rng.choice(self._others[fact])
        return None if other in known else re.sub(rf"\b{fact}\b", other, reply, flags=re.IGNORECASE)

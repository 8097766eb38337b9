"""Token ids for a stream of training texts, which repeat their words far more often than themselves."""

from collections.abc import Iterable, Sequence
from itertools import chain

from tokenizers import Tokenizer, pre_tokenizers

from corpora.repeats import MOST_CHARACTERS
from retriever.models.tokenizer import tokenize

Tokens = tuple[int, ...]

_MOST_KNOWN = 400_000  # of texts, and of words


class TokenCache:
    """Gives exactly what `tokenize` does."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._texts: dict[str, Tokens] = {}
        self._words: dict[str, list[int]] = {}
        probe = tokenizer.encode("a")
        start = probe.special_tokens_mask.index(0)
        self._before, self._after = probe.ids[:start], probe.ids[start + probe.special_tokens_mask.count(0) :]
        assert tokenizer.truncation
        self._room = tokenizer.truncation["max_length"] - len(self._before) - len(self._after)

    def __call__(self, texts: Iterable[str]) -> dict[str, Tokens]:
        for known in (self._texts, self._words):
            if len(known) > _MOST_KNOWN:
                known.clear()
        distinct = dict.fromkeys(texts)
        new = [text for text in distinct if text not in self._texts]
        # BERT's kind cuts at spaces first, so a word's tokens do not depend on its neighbours.
        is_by_word = isinstance(self._tokenizer.pre_tokenizer, pre_tokenizers.BertPreTokenizer)
        token_ids = self._by_word(new) if is_by_word else map(tuple, tokenize(self._tokenizer, new))
        self._texts.update(zip(new, token_ids, strict=True))
        return {text: self._texts[text] for text in distinct}

    def _by_word(self, texts: Sequence[str]) -> Iterable[Tokens]:
        split = [text[:MOST_CHARACTERS].replace("\n", " ").split(" ") for text in texts]
        new = list(set(chain.from_iterable(split)).difference(self._words))
        encodings = self._tokenizer.encode_batch_fast(new, add_special_tokens=False)
        self._words.update(zip(new, (encoding.ids for encoding in encodings), strict=True))
        for words in split:
            token_ids = list(chain.from_iterable(map(self._words.__getitem__, words)))
            yield (*self._before, *token_ids[: self._room], *self._after)

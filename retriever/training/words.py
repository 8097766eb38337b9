"""The vocabulary and first word vectors of a from-scratch encoder, from its training data alone."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from torch import Tensor
from torch.nn.functional import normalize

from retriever.models.tokenizer import prepare_tokenizer

_MOST_WORDS = 30_000
_UNKNOWN, _START = "[UNK]", "[CLS]"
_NOISE = 0.7


def word_tokenizer(texts: Sequence[str], *, keep_case: bool = False) -> Tokenizer:
    """The commonest words. The library's own trainers would differ from run to run."""
    reader = prepare_tokenizer(_tokenizer([], keep_case), 1, keep_case=keep_case)
    spaced = Counter(chain.from_iterable(text.split() for text in texts))
    counts: Counter[str] = Counter()
    for chunk, count in spaced.items():
        for word, _ in reader.pre_tokenizer.pre_tokenize_str(reader.normalizer.normalize_str(chunk)):
            counts[word] += count
    return _tokenizer([word for word, _ in counts.most_common(_MOST_WORDS)], keep_case)


def _tokenizer(words: list[str], keep_case: bool) -> Tokenizer:
    vocabulary = {word: number for number, word in enumerate([_UNKNOWN, _START, *words])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token=_UNKNOWN))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=not keep_case)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    # Every text gets one token, so that none is empty.
    tokenizer.post_processor = processors.TemplateProcessing(f"{_START} $A", special_tokens=[(_START, 1)])
    return tokenizer


def first_word_vectors(documents: Sequence[Sequence[int]], vocabulary: int, width: int) -> Tensor:
    """Words that share documents start close (latent semantic analysis), and rare words start long.

    This stands in for the paper's pre-trained fastText vectors.
    """
    from scipy.sparse import csr_matrix
    from sklearn.preprocessing import normalize as unit_rows
    from sklearn.utils.extmath import randomized_svd

    distinct = [set(document) for document in documents]
    words = np.fromiter(chain.from_iterable(distinct), np.int32)
    uses = np.bincount(words, minlength=vocabulary)
    rarity = np.log((len(documents) + 1) / (uses + 1)).astype(np.float32) + 0.1
    ends = np.cumsum([0, *map(len, distinct)])
    table = unit_rows(csr_matrix((rarity[words], words, ends), (len(documents), vocabulary)))
    axes = torch.from_numpy(randomized_svd(table, min(width, *table.shape), n_iter=2, random_state=0)[2].T)
    # Part noise, so that a word still matches itself best.
    directions = _NOISE * normalize(torch.randn(vocabulary, width), dim=-1)
    directions[:, : axes.shape[1]] += normalize(axes, dim=-1)
    lengths = torch.from_numpy(np.minimum(rarity / rarity.max() * 1.5, 1))
    lengths[0] = 0.1  # the unknown word
    return normalize(directions, dim=-1) * lengths[:, None]

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from retriever.models import files
from retriever.models.tokenizer import prepare_tokenizer, tokenize
from retriever.training.tokens import TokenCache
from retriever.training.words import word_tokenizer

PIECES = [
    "I",
    "cat",
    "Cats",
    "don’t",
    " ",
    " ",
    " ",
    "\n",
    "\t",
    "\x1c",
    "\u00a0",
    "\u0301",
    "é",
    "猫",
    ".",
    "[SEP]",
]


@pytest.fixture(scope="module", params=["word pieces", "words", "bytes"])
def tokenizers(request, model, roberta):
    paths = {"word pieces": model.artifact.path(files.TOKENIZER), "bytes": roberta / "tokenizer.json"}
    base = (
        Tokenizer.from_file(str(paths[request.param])) if request.param in paths else word_tokenizer(PIECES)
    )
    tokenizer = prepare_tokenizer(base, 8)
    return tokenizer, TokenCache(tokenizer)


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), max_size=8, unique=True))
def test_the_cache_gives_what_the_tokenizer_does(tokenizers, texts):
    tokenizer, cache = tokenizers
    assert list(map(list, cache(texts).values())) == tokenize(tokenizer, texts)

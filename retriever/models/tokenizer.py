"""Text to token ids, the same for typed text and for the corpora's lower-case, spaced text."""

from collections.abc import Sequence

from tokenizers import Regex, Tokenizer, normalizers

from corpora.languages import NEEDLESS_SPACE
from corpora.repeats import MOST_CHARACTERS

_FEW, _AT_ONCE = 16, 4096
_EVERYDAY_CHINESE = "你好吗喜欢什么谢呢吧"


def prepare_tokenizer(base: Tokenizer, max_tokens: int, *, keep_case: bool = False) -> Tokenizer:
    """Copy an encoder's tokenizer, with case, quotation marks and spacing normalised before it runs."""
    tokenizer = Tokenizer.from_str(base.to_str())
    if not keep_case:
        _normalise_first(tokenizer)
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens)
    return tokenizer


def _normalise_first(tokenizer: Tokenizer) -> None:
    steps: list[normalizers.Normalizer] = [
        normalizers.Replace(Regex("[‘’`´]"), "'"),
        normalizers.Replace(Regex("[“”]"), '"'),
    ]
    own = tokenizer.normalizer
    if isinstance(own, normalizers.BertNormalizer):  # splits at punctuation, so spacing is already moot
        own.lowercase = True
    else:
        steps += [
            normalizers.Replace(Regex(r"\s{2,}|[^\S ]"), " "),
            normalizers.Replace(Regex(rf" (?=[.,!?;:])|{NEEDLESS_SPACE}"), ""),
            normalizers.Strip(),
            normalizers.Lowercase(),
        ]
    tokenizer.normalizer = normalizers.Sequence(steps if own is None else [*steps, own])


def reads_chinese(tokenizer: Tokenizer) -> bool:
    """An English vocabulary has one token for nearly all characters, or spells each in bytes."""
    ids = tokenizer.encode(_EVERYDAY_CHINESE, add_special_tokens=False).ids
    return len(set(ids)) > 2 and len(ids) <= len(_EVERYDAY_CHINESE) + 2


def tokenize(tokenizer: Tokenizer, texts: Sequence[str]) -> list[list[int]]:
    texts = [text[:MOST_CHARACTERS] for text in texts]
    if len(texts) <= _FEW:  # a thread pool would cost more than they do
        return [tokenizer.encode(text).ids for text in texts]
    return [
        encoding.ids
        for start in range(0, len(texts), _AT_ONCE)
        for encoding in tokenizer.encode_batch_fast(texts[start : start + _AT_ONCE])
    ]

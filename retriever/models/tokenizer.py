"""Text to token ids, the same for typed text and for the corpora's lower-case, spaced text."""

from tokenizers import Regex, Tokenizer, normalizers


def prepare_tokenizer(base: Tokenizer, max_tokens: int) -> Tokenizer:
    """Copy an encoder's tokenizer, with case, quotation marks and spacing normalised before it runs."""
    tokenizer = Tokenizer.from_str(base.to_str())
    steps = [
        normalizers.Replace(Regex("[‘’`´]"), "'"),
        normalizers.Replace(Regex("[“”]"), '"'),
    ]
    own = tokenizer.normalizer
    if isinstance(own, normalizers.BertNormalizer):  # splits at punctuation, so spacing is already moot
        own.lowercase = True
    else:
        steps += [
            normalizers.Replace(Regex(r"\s{2,}|[^\S ]"), " "),
            normalizers.Replace(Regex(r" (?=[.,!?;:])"), ""),
            normalizers.Strip(),
            normalizers.Lowercase(),
        ]
    tokenizer.normalizer = normalizers.Sequence(steps if own is None else [*steps, own])
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens)
    return tokenizer


def tokenize(tokenizer: Tokenizer, texts: list[str]) -> list[list[int]]:
    if len(texts) == 1:  # a thread pool costs more than one message does
        return [tokenizer.encode(texts[0]).ids]
    return [encoding.ids for encoding in tokenizer.encode_batch_fast(texts)]

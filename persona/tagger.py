"""spaCy's part-of-speech tagger, loaded only when a sentence needs it."""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

from corpora.errors import InputError

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

MODEL = "en_core_web_sm"
VERB_TAGS = ("VERB", "AUX")  # "am" was a verb in the tag set that the paper's spaCy had


def require_model() -> None:
    if find_spec(MODEL) is None:
        raise InputError(f"The rules need spaCy's English model. Run `python -m spacy download {MODEL}`.")


def tagged(sentences: Iterable[str]) -> Iterator["Doc"]:
    return iter(_pipeline().pipe(sentences, batch_size=256))


@cache
def _pipeline() -> "Language":
    import spacy

    return spacy.load(MODEL, exclude=["parser", "senter", "lemmatizer", "ner"])

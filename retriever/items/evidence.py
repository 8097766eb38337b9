"""What shows whether words that spell a title are meant as one. A link is made if the weights sum above 0."""

from collections.abc import Sequence
from functools import cache

from corpora.languages import has_chinese
from retriever.items.keys import YEAR, Name
from retriever.models.files import STARTER_REPLIES
from retriever.words import FUNCTION_WORDS, Word, forms_in

POPULARITY = "item="

_OPENING, _CLOSING = "\"“‘'«*_《『「", "\"”’'»*_》』」"
_NAMING = "called named titled 叫"
KINDS = "album book film game movie novel play show song"
_TAKING = """about adored bought buy enjoy enjoyed finished hated heard is like liked love loved played read
reading recommend reread saw seen suggest than to tried try watch watched watching wrote
看 过 荐 欢 读 听 像 部"""
_SUBJECTS = frozenset(("he", "i", "it", "she", "that", "they", "this", "we", "you"))
_NEVER_SUBJECTS = frozenset(("her", "him", "me", "them", "up", "us"))

DEFAULT_WEIGHTS = {
    "class=function": -6.0,
    "class=number": -6.0,
    "class=phrase": -3.0,
    "class=everyday": -3.0,
    "class=word": -1.0,
    "class=rare": 1.0,
    "class=words": 2.0,
    "kind=bare": -1.0,
    "kind=part": -1.0,
    "respaced": -0.9,
    "typo": -0.9,
    "dated": 9.0,
    "quoted": 14.0,
    "capitals": 5.7,
    "subject": 6.5,
    "after=.": 0.4,
    **{f"before={word}": 7.5 for word in _NAMING.split()},
    **{f"before={word}": 3.0 for word in KINDS.split()},
    **{f"before={word}": 2.1 for word in _TAKING.split()},
    **{f"before={word}": -2.0 for word in ("a", "an", "any", "some", "my")},
    "after=by": 2.1,
    **dict.fromkeys(("name is _", "i am _", "before=im"), -12.0),
}


@cache
def _everyday() -> frozenset[str]:
    return frozenset(forms_in(STARTER_REPLIES.read_text(encoding="utf-8")))


def evidence(
    text: str,
    words: Sequence[Word],
    first: int,
    last: int,
    key: str,
    name: Name,
    rarities: Sequence[float],
    is_typo: bool,
) -> list[str]:
    forms, start, end = [word.form for word in words[first:last]], words[first].start, words[last - 1].end
    before, earlier = _beside(text, words, first, -1)
    after, later = _beside(text, words, last - 1, 1)
    kind = _class(forms, rarities)
    facts = [f"class={kind}", f"kind={name.kind}", f"name={key}", f"before={before}", f"after={after}"]
    facts += [f"{kind} {fact}" for fact in facts[1:2] + facts[3:]]
    facts += [f"{key} before={before}", f"{key} after={after}", f"{before} _ {after}"]
    facts += [f"{earlier} {before} _", f"_ {after} {later}", f"rarity={min(int(sum(rarities) / 2), 20)}"]
    flags = {
        "typo": is_typo,
        "respaced": name.words != len(forms),
        "dated": len(forms) > 1 and YEAR.fullmatch(forms[-1]) and text[words[last - 1].start - 1] == "(",
        "quoted": _is_quoted(text, start, end),
        "capitals": _has_telling_capitals(text, words, first, last, before == "."),
        "subject": kind == "function" and before == "." and after in ("is", "was") and key in _NEVER_SUBJECTS,
    }
    return facts + [flag for flag, holds in flags.items() if holds]


def _class(forms: list[str], rarities: Sequence[float]) -> str:
    content = [rarity for form, rarity in zip(forms, rarities, strict=True) if form not in FUNCTION_WORDS]
    if not content:
        return "function"
    if len(forms) == 1 and forms[0].isdigit() and len(forms[0]) < 4:
        return "number"
    if has_chinese(forms[0]):  # most runs of two or three characters are ordinary words
        return "everyday" if len(content) < 2 else "word" if len(content) < 4 else "words"
    if any(not form.isalpha() and not form.isdigit() for form in forms):
        return "words"  # a model number
    if _everyday().issuperset(forms) and len(forms) < 4:
        return "everyday" if len(forms) == 1 else "phrase"
    if len(content) > 1 or len(forms) > 2:
        return "words"
    return "rare" if content[0] > 9.5 else "word"


def _beside(text: str, words: Sequence[Word], at: int, step: int) -> list[str]:
    """The two words or marks on one side. The ends of the text count as full stops."""
    found: list[str] = []
    while len(found) < 2 and 0 <= at + step < len(words):
        gap = text[words[min(at, at + step)].end : words[max(at, at + step)].start]
        if gap != " ":
            found += (
                ["."] if any(mark in gap for mark in ".!?\n。！？") else [","] * ("," in gap or "，" in gap)
            )
        found.append(words[at := at + step].form)
    return [*found, ".", "."][:2]


def _is_quoted(text: str, start: int, end: int) -> bool:
    opening, closing = text[:start].rstrip("(.¡¿#")[-1:], text[end:].lstrip(")].,!?…")[:1]
    return bool(opening and closing) and opening in _OPENING and closing in _CLOSING


def _has_telling_capitals(text: str, words: Sequence[Word], first: int, last: int, opens: bool) -> bool:
    """Not those that start a sentence, nor those of someone who capitalises everything."""

    def is_capital(word: Word) -> bool:
        return text[word.start].isupper() and not text.startswith(("I ", "I'", "I’"), word.start)

    if not any(map(is_capital, words[first + opens : last])):
        return False
    others = [*words[1:first], *words[last:]]
    return not all(map(is_capital, others)) or len(others) < (1 if words[first].form in _SUBJECTS else 2)

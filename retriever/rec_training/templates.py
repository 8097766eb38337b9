"""Templates from the recommender's own turns: those that offer one item and say nothing about it.

Only listed words may stand in one. "New", "scary" or "he" would be a claim about whichever item fills it.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from corpora.repeats import wording
from retriever.items.evidence import KINDS
from retriever.items.linker import Linked
from retriever.recommendation.dialogues import Dialogue, as_typed

MOST_TEMPLATES = 1000

_OFFERING = """about check enjoy give heard like love read recommend recommendation see seen suggest
suggestion try tried watch watched"""
_OTHERS = """a agree ah already also alright always am amazing an and another any are awesome be before best
bet but by called can chance choice cool could definitely did do dont ever excellent fantastic favorite for
go good great guess have havent hello hey hi highly hmm hmmm how i id idea if ill im is it its let liked
look loved may maybe me might must my need nice no not of oh ok okay one out perhaps personally pick pretty
probably really say shot should so sounds sure that thats the then there theres think to too very was
watching well were what will wonderful worth would yeah yes yet you youd youll your youve"""
_NEUTRAL = frozenset(f"{_OFFERING} {_OTHERS}".split())
# Harmless words, put so that they make a claim or need a particular title.
_CLAIMS = re.compile(
    r"\b(?:(?:is|its|was|be|all|one) (?:out|about|like|not|for|by|too)\b"
    r"|(?:a|an|the|my|your|any|another) item\b"
    r"|by (?!any|chance)|item (?:is|was)$|(?:not|dont) (?:like|love|enjoy|recommend|good|watch))"
)
_WORDS = range(2, 19)


class Offer(NamedTuple):
    place: tuple[int, int]  # its dialogue and turn
    text: str
    forms: list[str]


def find_templates(
    dialogues: Sequence[Dialogue], linked: Sequence[list[Linked]]
) -> tuple[list[str], dict[tuple[int, int], int]]:
    """The most used, and for each turn that is one of them, its number."""
    offers = list(_offers(dialogues, linked))
    kinds = Counter(form for offer in offers for form in offer.forms if form in KINDS.split())
    neutral = _NEUTRAL | {kind for kind, _ in kinds.most_common(1)}  # a movie is no "book"
    safe = [offer for offer in offers if _is_safe(offer, neutral)]
    counts, spellings = Counter(wording(offer.text) for offer in safe), Counter(offer.text for offer in safe)
    texts: dict[tuple[str, ...], str] = {}
    for text in sorted(spellings, key=lambda text: (not _is_tidy(text), -spellings[text])):
        if _is_tidy(text) or counts[wording(text)] > 2:
            texts.setdefault(wording(text), text)
    numbers = {
        key: number for number, key in enumerate(sorted(texts, key=lambda key: -counts[key])[:MOST_TEMPLATES])
    }
    places = {offer.place: numbers[key] for offer in safe if (key := wording(offer.text)) in numbers}
    return [texts[key] for key in numbers], places


def _offers(dialogues: Sequence[Dialogue], linked: Sequence[list[Linked]]) -> Iterator[Offer]:
    for number, (dialogue, turns) in enumerate(zip(dialogues, linked, strict=True)):
        known: set[int] = set()
        for at, (said, turn) in enumerate(zip(dialogue, turns, strict=False)):
            text, spans = as_typed(turn)
            if said.is_own and len(spans) == len(turn.items) == 1 and spans[0][2] not in known:
                template = " ".join(f"{text[: spans[0][0]]}{{item}}{text[spans[0][1] :]}".split())
                yield Offer((number, at), re.sub(r" (?=[.,!?])", "", template), turn.free_forms())
            known.update(item.rows[0] for item in turn.items)


def _is_safe(offer: Offer, neutral: frozenset[str]) -> bool:
    return (
        len(offer.forms) in _WORDS
        and neutral.issuperset(offer.forms)
        and not set(_OFFERING.split()).isdisjoint(offer.forms)
        and not _CLAIMS.search(" ".join(wording(offer.text)))
        and bool(re.fullmatch(r"[\w\s.,!?'’]*\{item\}[\w\s.,!?'’]*", offer.text))
    )


def _is_tidy(text: str) -> bool:
    return (text[0].isupper() or text[0] == "{") and text[-1] in ".!?"

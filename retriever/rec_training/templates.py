"""Templates from the recommender's own turns: those that offer one item and say nothing about it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from corpora.repeats import wording
from retriever.items.catalog import Catalog
from retriever.items.linker import Linked
from retriever.rec_training.knowledge import edges_of
from retriever.recommendation.dialogues import Dialogue, as_typed

MOST_TEMPLATES = 1000

_MOST_WORDS = 18
_COMMON_WORD, _COMMON_TRAIT = 0.004, 0.02  # shares of the offers
_TELLING_SHIFT, _TELLING_DEVIATIONS = 0.12, 3.5
# These lead to a fact whatever the item is, so no count shows it.
_REFERRING = """about actor also another any as at based before both by first from he her him his in
its on or original other out same second sequel series she star stars than their them these they those too
when who with"""
_HARMLESS = ("how about", "what about", "check out", "it out", "as well", "its a", "its really", "its great")


class Offer(NamedTuple):
    place: tuple[int, int]  # its dialogue and turn
    text: str
    forms: list[str]
    row: int


def find_templates(
    dialogues: Sequence[Dialogue], linked: Sequence[list[Linked]], catalog: Catalog
) -> tuple[list[str], dict[tuple[int, int], int]]:
    """The most used, and for each turn that is one of them, its number."""
    offers = list(_offers(dialogues, linked))
    neutral = _neutral_words(offers, catalog)
    safe = [offer for offer in offers if _is_safe(offer, neutral, linked[offer.place[0]][offer.place[1]])]
    counts = Counter(wording(offer.text) for offer in safe)
    numbers = {key: number for number, (key, _) in enumerate(counts.most_common(MOST_TEMPLATES))}
    spellings = Counter(offer.text for offer in safe)
    texts: dict[int, str] = {}
    for text in sorted(
        spellings, key=lambda text: (not text[0].isupper(), text[-1] not in ".!?", -spellings[text])
    ):
        if (key := wording(text)) in numbers:
            texts.setdefault(numbers[key], text)
    places = {offer.place: numbers[key] for offer in safe if (key := wording(offer.text)) in numbers}
    return [texts[number] for number in range(len(texts))], places


def _offers(dialogues: Sequence[Dialogue], linked: Sequence[list[Linked]]) -> list[Offer]:
    offers = []
    for number, (dialogue, turns) in enumerate(zip(dialogues, linked, strict=True)):
        known: set[int] = set()
        for at, (said, turn) in enumerate(zip(dialogue, turns, strict=False)):
            text, spans = as_typed(turn)
            if said.is_own and len(spans) == len(turn.items) == 1 and spans[0][2] not in known:
                start, end, row = spans[0]
                template = " ".join(f"{text[:start]}{{item}}{text[end:]}".split())
                offers.append(Offer((number, at), template, turn.free_forms(), row))
            known.update(item.rows[0] for item in turn.items)
    return offers


def _neutral_words(offers: Sequence[Offer], catalog: Catalog) -> set[str]:
    """Common words that tell nothing of an item's traits, as "scary" would of its genre or "new" of its year."""
    traits = {row: [key for _, key in edges_of(catalog.item(row))] for row in {offer.row for offer in offers}}
    try:
        counter = CountVectorizer(analyzer=list, binary=True, min_df=max(2, int(_COMMON_WORD * len(offers))))
        words = counter.fit_transform(offer.forms for offer in offers)
        has = CountVectorizer(analyzer=list, binary=True, min_df=_COMMON_TRAIT).fit_transform(
            [*traits[offer.row], ""] for offer in offers
        )
    except ValueError:  # too few offers to tell
        return set()
    uses, usual = np.asarray(words.sum(0)).T, np.asarray(has.mean(0))
    shifts = np.abs((words.T @ has).toarray() / uses - usual)
    is_telling = (shifts > _TELLING_SHIFT) & (
        shifts > _TELLING_DEVIATIONS * np.sqrt(usual * (1 - usual) / uses)
    )
    return set(counter.get_feature_names_out()[~is_telling.any(1)])


def _is_safe(offer: Offer, neutral: set[str], turn: Linked) -> bool:
    rest = " ".join(offer.forms)
    for phrase in _HARMLESS:
        rest = rest.replace(phrase, "")
    return (
        2 <= len(offer.forms) <= _MOST_WORDS
        and not turn.entities
        and neutral.issuperset(offer.forms)
        and set(_REFERRING.split()).isdisjoint(rest.split())
        and offer.text.count("{") == 1
        and not any(letter.isdigit() or letter in '"“”@()' for letter in offer.text)
    )

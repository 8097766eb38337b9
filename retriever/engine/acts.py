"""Decides what a turn calls for: an offer, an answer about an item, or neither."""

import re
from collections.abc import Iterable, Sequence
from enum import Enum

from indexes.codes import Floats
from retriever.engine.follow_ups import Asked
from retriever.items.intents import CHAT, MORE, QUESTION, REQUEST
from retriever.items.keys import STEM
from retriever.items.words import forms_in
from retriever.recommendation.ranking import Ranking

Act = Enum("Act", "OFFER ANSWER TALK")

HEAD_OFFERS = 0.5  # the chance from which a trained head is followed; chosen on valid
_READINESS = 0.1  # a missed request costs more than an unasked offer

_ASKS = re.compile(
    r"\b(?:recommend\w*|suggest\w*|looking for|show me|give me|anything else|something else|another)\b"
)
_DECLINES = re.compile(
    r"\b(?:(?:no|dont need|dont want|not looking for|enough|stop)(?: \w+){0,2} (?:recommend|suggest)"
    r"|(?:thanks|thank you|appreciate)(?: \w+){0,5} (?:recommendations?|suggestions?)$)"
)
_ACCEPTS = re.compile(
    r"^(?:perfect|great|lovely|sold)\b|\b(?:(?:ill|will) \w+ (?:it|that)|sounds (?:good|great|perfect))\b"
)
_QUESTION = re.compile(r"(?:\w+ ){0,2}(?:whats?|whos?|whose|when|where|why|which|how|is|was|does|did|tell)\b")
_REFERS = frozenset(("it", "its", "that", "this", "one", "they", "those"))
_WANTS_OTHER = re.compile(
    r"\b(?:(?:anything|something|more|others?|else|similar) (?:\w+ )?(?:like|to|by)|else|next|another)\b"
)


def choose_act(
    ranking: Ranking, shares: Floats, asked: Sequence[Asked], were_requests: Iterable[bool]
) -> Act:
    """`shares` are the last message's intents."""
    wishes, last = ranking.wishes, ranking.wishes.turns[-1]
    words = " ".join(forms := last.free_forms())
    is_question = "?" in last.text or bool(_QUESTION.match(words))
    wants_other = wishes.sets_limits or bool(_WANTS_OTHER.search(words) or _ASKS.search(words))
    offer = (
        shares[REQUEST] + shares[MORE] * (1 if wishes.focus else 0.5) + _signs(ranking, words, is_question)
    )

    is_recent = wishes.focus and wishes.focus_turn >= len(wishes.turns) - 4
    if is_recent and not wants_other:
        refers = bool(last.items) or not _REFERS.isdisjoint(forms) or len(forms) <= 3
        if asked and (is_question or len(forms) <= 3) and (refers or shares.argmax() == QUESTION):
            if last.items or shares[QUESTION] > 0.15:
                return Act.ANSWER
        elif is_question and refers and shares[QUESTION] > max(offer, shares[CHAT]):
            return Act.ANSWER
    if _DECLINES.search(words):
        return Act.TALK
    if ranking.head and (wishes.known or offer > 0.3 or any(were_requests)) and ranking.outlook:
        return Act.OFFER if ranking.outlook.offers > HEAD_OFFERS or offer > 1 else Act.TALK
    return Act.OFFER if offer + _READINESS > shares[CHAT] else Act.TALK


def _signs(ranking: Ranking, words: str, is_question: bool) -> float:
    """What the catalogue and the conversation add to the classifier, which knows neither."""
    wishes, last = ranking.wishes, ranking.wishes.turns[-1]
    own_words = wishes.messages[-1].words
    found = ranking.catalog.find([STEM + word for word in own_words])
    share = len(found) / max(len(forms_in(last.text)), 1)
    was_asked = (
        len(wishes.turns) > 1 and wishes.turns[-2].text.rstrip().endswith("?") and not wishes.turns[-2].items
    )
    has_taste = any(abs(item.stance) == 1 for item in last.items)
    was_offered = wishes.focus_turn == len(wishes.turns) - 2 >= 0
    accepts = (
        was_offered
        and bool(_ACCEPTS.search(words))
        and not _WANTS_OTHER.search(words)
        and "but" not in words.split()
    )
    return (
        0.5 * wishes.sets_limits
        + 0.3 * bool(_ASKS.search(words))
        + 0.2 * bool(last.entities)
        + 0.3 * (share > 0.6)
        + 0.3 * (was_asked and bool(found) and not is_question)
        + 0.4 * has_taste
        - 0.5 * accepts
    )

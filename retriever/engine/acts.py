"""Decides what a turn calls for: an offer, an answer about an item, or neither."""

import re
from collections.abc import Callable
from enum import Enum
from functools import cached_property

from retriever.items.intents import CHAT, MORE, QUESTION, REQUEST, Intents
from retriever.items.keys import STEM
from retriever.recommendation.ranking import Ranking

Act = Enum("Act", "OFFER ANSWER TALK")

_HEAD_OFFERS = 0.5  # the chance from which a trained head is followed; chosen on valid
_READINESS = 0.1  # a missed request costs more than an unasked offer
_OFF_TOPIC = 0.7  # the lead of small talk at which the subject has changed
_RECENT = 4  # turns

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


class Heard:
    """The last message, as the intent classifier, the catalogue and the conversation so far take it."""

    def __init__(self, ranking: Ranking, intents: Intents) -> None:
        self.ranking, self._intents = ranking, intents
        self.wishes, self.last = ranking.wishes, ranking.wishes.turns[-1]
        self.forms = self.last.free_forms()
        self.words, self.shares = " ".join(self.forms), intents.of(self.last.text)
        self.is_question = "?" in self.last.text or bool(_QUESTION.match(self.words))
        self.wants_other = self.wishes.sets_limits or bool(
            _WANTS_OTHER.search(self.words) or _ASKS.search(self.words)
        )
        self.has_focus = (
            bool(self.wishes.focus) and self.wishes.focus_turn >= len(self.wishes.turns) - _RECENT
        )
        self.request = (
            self.shares[REQUEST] + self.shares[MORE] * (1 if self.wishes.focus else 0.5) + self._signs()
        )

    @cached_property
    def is_on_topic(self) -> bool:
        """A head has met only talk of items, so it is no judge of any other."""
        if self.request > self.shares[CHAT]:
            return True
        earlier = (self._intents.of(turn.text) for turn in self.wishes.turns[-3 : -_RECENT - 2 : -2])
        is_under_way = self.has_focus or any(shares[REQUEST] > shares[CHAT] for shares in earlier)
        return is_under_way and bool(self.shares[CHAT] - self.request < _OFF_TOPIC)

    def asks_about_focus(self, is_cued: Callable[[], bool]) -> bool:
        """`is_cued` says whether it fits a template that answers."""
        if not self.has_focus or self.wants_other or not (self.is_question or len(self.forms) <= 3):
            return False
        refers = self.last.items or not _REFERS.isdisjoint(self.forms) or len(self.forms) <= 3
        question = self.shares[QUESTION]
        if is_cued():
            return bool(self.last.items or (refers and question > 0.15) or question == self.shares.max())
        return bool(self.is_question and refers and question > max(self.request, self.shares[CHAT]))

    def _signs(self) -> float:
        """What adds to the classifier's share for a request, since it reads the message alone."""
        wishes, last = self.wishes, self.last
        found = self.ranking.catalog.find([STEM + word for word in wishes.messages[-1].words])
        before = wishes.turns[-2] if len(wishes.turns) > 1 else None
        was_asked = before and before.text.rstrip().endswith("?") and not before.items
        was_offered = before and wishes.focus_turn == len(wishes.turns) - 2
        accepts = (
            was_offered and _ACCEPTS.search(self.words) and not self.wants_other and "but" not in self.forms
        )
        signs = (
            (0.5, wishes.sets_limits),
            (0.3, _ASKS.search(self.words)),
            (0.2, last.entities),
            (0.3, len(found) > 0.6 * len(last.words)),  # keywords
            (0.3, was_asked and found and not self.is_question),
            (0.4, any(abs(item.stance) == 1 for item in last.items)),
            (-0.5, accepts),
        )
        return sum(weight for weight, holds in signs if holds)


def choose_act(heard: Heard, is_cued: Callable[[], bool]) -> Act:
    if heard.asks_about_focus(is_cued):
        return Act.ANSWER
    if _DECLINES.search(heard.words):
        return Act.TALK
    if not heard.ranking.head:
        offers = heard.request + _READINESS > heard.shares[CHAT]
    else:
        outlook = heard.is_on_topic and heard.ranking.outlook
        offers = outlook and (outlook.offers > _HEAD_OFFERS or heard.request > 1)
    return Act.OFFER if offers else Act.TALK

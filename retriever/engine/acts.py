"""Decides what a turn calls for: an offer, an answer about an item, or neither."""

import re
from collections.abc import Callable, Sequence
from enum import Enum
from functools import cached_property

from retriever.engine.follow_ups import Asked
from retriever.items.intents import CHAT, MORE, QUESTION, REQUEST, Intents
from retriever.items.keys import STEM
from retriever.recommendation.ranking import Ranking
from retriever.recommendation.wishes import is_question, is_telling
from retriever.words import stem

Act = Enum("Act", "OFFER ANSWER DISCLAIM TALK")

_HEAD_OFFERS = 0.5  # the chance from which a trained head is followed; chosen on valid
_READINESS = 0.05  # a missed request costs more than an unasked offer
_ON_TOPIC, _OFF_TOPIC = 0.1, -0.7  # leads of a request over small talk that start and end talk of items
_RECENT = 4  # turns

_ASKS = re.compile(
    r"\b(?:recommend\w*|suggest\w*|looking for|show me|give me|\w+thing else|another"
    r"|推 荐|想 [看读听买]|换 一|别 的)\b"
)
_WANTS_OTHER = re.compile(
    r"\b(?:(?:more|others?|similar) (?:\w+ )?(?:like|to|by)|else|next"
    r"|(?:any|some)thing(?! about (?:it|that)))\b"
)
_DECLINES = re.compile(
    r"\b(?:(?:no|dont|do not|not looking for|enough|stop)(?: need| want)?(?: any| more)* "
    r"(?:recommend|suggest)"
    r"|(?:thanks|thank you|appreciate)(?: \w+){0,5} (?:recommendations?|suggestions?)$"
    r"|(?:不 用|别|谢 谢|感 谢)(?: \w){0,3} 推 荐)"
)
_ACCEPTS = re.compile(
    r"^(?:perfect|great|lovely|sold)\b|\b(?:(?:ill|will) \w+ (?:it|that)|sounds (?:good|great|perfect))\b"
)
_HAS_IT = re.compile(
    r"^no\b(?! thank| problem| worr)|\balready\b|(?<!ll )(?<!to )(?<!havent )(?<!not )(?<!never )"
    r"\b(?:read|seen|saw|own|played|tried|have|had) (?:it|that|this)\b"
)
_YES_OR_NO = re.compile(
    r"(?:(?:and|but|so|ok|okay) )?(?:(?:is|was|does|has|can) (?!there|you|i\b)"
    r"|which (?:one )?is (?!the|your))"
)
_WISHES = re.compile(
    r"\b(?:(?:want|need|any|some|idea|recommend|suggest)\w*|looking|after|gift|present|please|wish|mood|should"
    r"|next|good for|another|else|(?:id|would) (?:like|love))\b"
)
_PEOPLE = frozenset(("i", "im", "ive", "my", "we", "you", "your", "youre"))
_REFERS = frozenset(("it", "its", "that", "this", "one", "they", "those"))


class Heard:
    """The last message, as the intent classifier, the catalogue and the conversation so far take it."""

    def __init__(self, ranking: Ranking, intents: Intents) -> None:
        self.ranking, self._intents = ranking, intents
        self.wishes, self.last = ranking.wishes, ranking.wishes.turns[-1]
        self.forms = self.last.free_forms()
        self.words, self.shares = " ".join(self.forms), intents.of(self.last.text)
        self.is_question = is_question(self.last)
        self.wants_other = (
            self.wishes.spoken.has_changed and not _YES_OR_NO.match(self.words + " ")
        ) or bool(_WANTS_OTHER.search(self.words) or _ASKS.search(self.words))
        self.has_focus = (
            bool(self.wishes.focus) and self.wishes.focus_turn >= len(self.wishes.turns) - _RECENT
        )
        self.request = (
            self.shares[REQUEST] + self.shares[MORE] * (1 if self.wishes.focus else 0.5) + self._signs()
        )

    @cached_property
    def is_on_topic(self) -> bool:
        """A head has met only talk of items, so it is no judge of any other."""
        if (lead := self.request - self.shares[CHAT]) > _ON_TOPIC:
            return True
        earlier = (self._intents.of(turn.text) for turn in self.wishes.turns[-3 : -_RECENT - 2 : -2])
        is_under_way = self.has_focus or any(own[REQUEST] - own[CHAT] > _ON_TOPIC for own in earlier)
        return is_under_way and bool(lead > _OFF_TOPIC)

    def as_question(self, readings: Callable[[], Sequence[Asked]]) -> Act | None:
        """What to do if it asks about one item: the one in focus, or one that the catalogue lacks."""
        is_why = self.has_focus and self.forms[:1] == ["why"]  # "Why do you suggest that?"
        if (self.wants_other and not is_why) or not (self.is_question or len(self.forms) <= 3):
            return None
        asked, question = readings(), self.shares[QUESTION]
        refers = not _REFERS.isdisjoint(self.forms)
        if not asked:
            is_about = self.has_focus and self.is_question and (refers or self.last.items)
            return Act.ANSWER if is_about and question > max(self.request, self.shares[CHAT]) else None
        if self.last.items:
            return Act.ANSWER
        others = [
            word
            for word in self.last.words
            if is_telling(word.form) and stem(word.form) not in asked[0].stems
        ]
        names = [word for word in others if word.start and self.last.text[word.start].isupper()]
        if (
            names
            and not refers
            and not self.last.entities
            and asked[0].column
            and question > 0.15
            and "you" not in self.forms
        ):
            return Act.DISCLAIM
        is_meant = refers or not (others or {"you", "your"} & set(self.forms))
        if self.has_focus and is_meant and (question > 0.15 or (asked[0].column and self.is_question)):
            return Act.ANSWER
        return Act.TALK if question == self.shares.max() else None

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
        is_personal = not _PEOPLE.isdisjoint(self.forms) and not _WISHES.search(self.words)
        signs = (
            (0.7, wishes.spoken.has_changed),
            (0.3, _ASKS.search(self.words)),
            (0.2, last.entities),
            (0.3, len(found) > 0.6 * len(last.words)),  # keywords
            (0.3, was_asked and found and not self.is_question),
            (
                0.6 if any(map(is_telling, self.forms)) else 1.2,
                any(abs(item.stance) == 1 for item in last.items),
            ),
            (0.6, was_offered and not self.is_question and _HAS_IT.search(self.words)),
            (-0.5, accepts),
            (-0.3, is_personal and not was_offered and not wishes.spoken.has_changed),
        )
        return sum(weight for weight, holds in signs if holds)


def choose_act(heard: Heard, readings: Callable[[], Sequence[Asked]]) -> Act:
    if act := heard.as_question(readings):
        return act
    if _DECLINES.search(heard.words):
        return Act.TALK
    if not heard.ranking.head:
        offers = heard.request + _READINESS > heard.shares[CHAT]
    else:
        outlook = heard.is_on_topic and heard.ranking.outlook
        offers = outlook and (outlook.offers > _HEAD_OFFERS or heard.request > 1)
    return Act.OFFER if offers else Act.TALK

"""Where a conversation stands in its goals, by rule. It follows from the history: no state is kept."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import lru_cache

from corpora.grounds import Goal
from corpora.languages import Language
from corpora.repeats import MOST_CHARACTERS
from retriever.grounding.units import is_question, units_of


class Aim(Enum):
    """What a kind of goal asks for. Each value is the pattern of such kinds; the first that fits holds."""

    RECOMMEND = r"recommend|suggest|offer|推荐"
    FAREWELL = r"bye|farewell|再见|告别"
    GREET = r"greet|hello|welcome|寒暄|问候|打招呼"
    CHAT = r"chat|talk|discuss|聊|谈"
    OTHER = ""


_BYE = re.compile(
    r"\b(?:(?:good)?bye|see (?:you|ya)|good night|(?:have|got|need) to go|talk (?:to you )?(?:later|next))\b"
    r"|再见|拜拜|晚安|(?:下次|回头|改天|有空)再?聊|不聊了",
    re.IGNORECASE,
)
_REJECTS = re.compile(
    r"^\W*(?:no|nope|nah)\b(?! (?:problem|wonder|worries))|\bno,? thank"
    r"|\b(?:hate|dislike|boring|rather not)\b|(?:n[o']t|dont) (?:really |quite |much )?"
    r"(?:like|want|feel like|interest|into|for me|my|in the mood|a fan|care|fancy|keen|enjoy|eat)"
    r"|\btoo (?:expensive|far|long|old|sad|scary|spicy|pricey)\b"
    r"|(?:'ve|have|already) (?:already |just )?(?:seen|watched|heard|read|tried|been|listened|had)\b"
    r"|\b(?:already|another|something else|anything else|any other|different one"
    r"|change (?:it|one|to)|prefer)\b"
    r"|(?<![喜想要])不(?:太|是很|怎么|大)?(?:喜欢|想|要|爱|感兴趣|用)|没(?:什么)?兴趣|算了|讨厌|太[贵远]"
    r"|(?<![没未])(?<!没有)[看听吃去读]过|换(?:一|个|首|部|家|别)|别的|其[他它]的?|更喜欢",
    re.IGNORECASE,
)
_ACCEPTS = re.compile(
    r"\b(?:yes|yeah|yep|sure|ok|okay|great|good|nice|perfect|lovely|awesome|cool|wonderful|interesting|thanks?"
    r"|(?:i|we)(?:'ll| will| must| want| would| can|'d|'m going)"
    r"|let's|love|like it|book it|not bad|delicious)\b"
    r"|好|不错|可以|行|喜欢|谢|棒|一定|[看听尝试]{2}|去[看听吃]|感兴趣|期待",
    re.IGNORECASE,
)
_DOUBTS = re.compile(
    r"\b(?:not|never)\b(?! (?:bad|seen|heard|wait))|(?<!can)(?<!have)n't\b|不(?!错)", re.IGNORECASE
)
_MERE_NOD = re.compile(
    r"(?:\W*(?:ok(?:ay)?|thanks?(?: you)?|i see|cool|好的?|谢谢你?|嗯|哦|知道了))+\W*", re.IGNORECASE
)
_NOTES = {"en": ("I rejected {}.", "I accepted {}."), "zh": ("我拒绝了{}。", "我接受了{}。")}
_PATIENCE = 2  # further replies after which a goal is left, though the user still asks or hesitates


@lru_cache(maxsize=1024)
def aim_of(kind: str) -> Aim:
    return next(aim for aim in Aim if re.search(aim.value, kind, re.IGNORECASE))


@lru_cache(maxsize=4096)
def verdict_in(message: str, item: str = "") -> bool | None:
    """True if it accepts an offer, False if it turns it down, and None if it asks or says neither."""
    message = message[:MOST_CHARACTERS].replace("’", "'")
    message = re.sub(re.escape(item), "it", message, flags=re.IGNORECASE) if item else message
    if _REJECTS.search(message):
        return False
    if is_question(message) or _DOUBTS.search(message):
        return None
    return True if _ACCEPTS.search(message) else None


def says_bye(text: str) -> bool:
    return bool(_BYE.search(text[:MOST_CHARACTERS]))


def updated(profile: Sequence[str], verdicts: Mapping[str, bool], language: Language) -> tuple[str, ...]:
    """With a sentence for each verdict, in place of any earlier one on its item."""
    stale = {note for item in verdicts for side in (False, True) for note in _noted(item, side)}
    notes = (_NOTES[language][verdict].format(item) for item, verdict in verdicts.items())
    return (*(sentence for sentence in profile if sentence not in stale), *notes)


def _noted(item: str, verdict: bool) -> set[str]:
    return {notes[verdict].format(item) for notes in _NOTES.values()}


@dataclass
class Progress:
    goals: Sequence[Goal]
    goal: int = 0
    item: int = 0  # among the goal's topics
    replies: int = 0  # ours, since the goal or the item came up
    is_raised: bool = False  # the topic has been named since then
    is_offered: bool = False  # by our last reply
    is_over: bool = False  # the last goal is met too
    verdicts: dict[str, bool] = field(default_factory=dict)  # on the items offered

    @property
    def aim(self) -> Aim:
        return aim_of(self.goals[self.goal].kind)

    @property
    def topic(self) -> str | None:
        return next(iter(self.goals[self.goal].topics[self.item :]), None)

    def hear(self, message: str) -> None:
        if self.aim is not Aim.RECOMMEND:
            if self.replies >= (2 if self.aim is Aim.CHAT else 1) + _PATIENCE * is_question(message):
                self.advance(self.goal + 1)
        elif self.replies and (self.is_raised or not self.topic):
            self._hear_verdict(message)
        self._follow(message, range(self.goal, len(self.goals)))

    def say(self, reply: str) -> None:
        was_open = (self.goal, self.item, self.is_raised)
        self._follow(reply, range(self.goal, min(self.goal + 2, len(self.goals))))
        self.is_offered = was_open != (self.goal, self.item, self.is_raised) or not self.topic
        self.replies += 1

    def _hear_verdict(self, message: str) -> None:
        verdict = verdict_in(message, self.topic or "")
        if verdict and _MERE_NOD.fullmatch(message[:MOST_CHARACTERS]) and not self.is_offered:
            verdict = None  # it only takes note of an answer
        if verdict is not None and self.topic:
            self.verdicts[self.topic] = verdict
        if verdict is False and not self.topic:
            self.replies = 0  # the catalogue has more
        elif verdict is False and self.item + 1 < len(self.goals[self.goal].topics):
            self._enter(self.goal, self.item + 1)
        elif verdict is not None or (self.replies > _PATIENCE and not is_question(message)):
            self.advance(self.goal + 1)

    def _follow(self, text: str, among: range) -> None:
        """Go to the goal whose topic the text opens, unless it keeps to the present one."""
        units = units_of(text)
        if self.topic and self.topic in units:
            self.is_raised = True
            among = range(self.goal + 1, among.stop) if self.replies else range(0)
        for number in among:
            kind, topics = self.goals[number]
            first = self.item + 1 if number == self.goal else 0
            named = [n for n in range(first, len(topics)) if topics[n] != self.topic and topics[n] in units]
            if named and topics[named[0]] not in self.verdicts:
                self._enter(number, named[0])
                self.is_raised = True
                return
            if number > self.goal and aim_of(kind) is Aim.FAREWELL and says_bye(text):
                self._enter(number, 0)

    def advance(self, first: int) -> None:
        """A goal that only acts on items that were turned down is passed over."""
        for number in range(first, len(self.goals)):
            topics = self.goals[number].topics
            left = [place for place, topic in enumerate(topics) if self.verdicts.get(topic) is not False]
            if left or not topics:
                self._enter(number, left[0] if left else 0)
                return
        self.is_over = True

    def _enter(self, goal: int, item: int) -> None:
        self.goal, self.item, self.replies, self.is_raised, self.is_over = goal, item, 0, False, False


def follow(goals: Sequence[Goal], history: Sequence[str], profile: Sequence[str] = ()) -> Progress:
    """Of one or more goals, for the reply to `history`. An item that the profile rejects is not offered."""
    known = set(profile)
    topics = (topic for goal in goals for topic in goal.topics)
    progress = Progress(goals, verdicts={own: False for own in topics if known & _noted(own, False)})
    progress.advance(0)
    for number, turn in enumerate(history):
        (progress.hear if (len(history) - number) % 2 else progress.say)(turn)
    return progress

"""What an engine is asked, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from corpora.errors import InputError
from corpora.grounds import Fact
from corpora.languages import NAMES, Language
from retriever.engine.filters import Selection
from retriever.engine.limits import MOST_REPLIES, MOST_TEMPERATURE, SHORTLIST
from retriever.grounding.cues import Scene
from retriever.grounding.plan import Step
from retriever.items.limits import Limit
from retriever.models.checks import Goals, Knowledge, as_texts
from retriever.models.model import Conversation
from retriever.recommendation.ranking import Recommended


@dataclass(frozen=True, slots=True)
class Query:
    """`history` is oldest first and ends with the partner's turn."""

    history: Sequence[str]
    _: KW_ONLY
    persona: Sequence[str] | None = None  # with a character, it adds to the stored one
    k: int = 5
    character: str | None = None
    where: Mapping[str, Any] | None = None  # a value, or a list of them, for each column
    exact: bool = False  # scan every stored vector
    allow_repeats: bool = False
    stored_persona: bool = True  # False takes a character's lines without its persona
    explain: bool = False
    profile: Sequence[str] | None = None  # sentences about the user, which bear on the choice of items
    situation: str | None = None  # such as the time and place
    goals: Goals = None  # to lead the conversation through, in order: "Recommend(Dune)"
    knowledge: Knowledge = None  # triples of subject, predicate and object
    language: str | None = None  # of the reply, "en" or "zh"; None is the user's
    recommend: bool | None = None  # None leaves it to the engine whether this turn offers an item
    speak_persona: bool = False  # a persona sentence that is asked about may itself be the reply
    guard: bool = True  # False ranks by score alone, true to the persona or not
    temperature: float = 0.0  # above 0, replies are drawn from the softmax of their scores over it
    seed: int | None = None
    min_confidence: float = 0.0
    fallback: str | None = None  # said when no reply is left, or the best is below `min_confidence`

    def check(self) -> None:
        """What can be checked without an index."""
        if not 1 <= self.k <= MOST_REPLIES:
            raise InputError(f"k is {self.k}. Ask for 1 to {MOST_REPLIES:,} replies.")
        if not 0 <= self.temperature <= MOST_TEMPERATURE:
            raise InputError(f"The temperature is {self.temperature}. Give 0 to {MOST_TEMPERATURE}.")
        if not 0 <= self.min_confidence <= 1:
            raise InputError(f"The least confidence is {self.min_confidence}. Give a chance from 0 to 1.")
        if self.fallback is not None and not as_texts([self.fallback], "fallback")[0].strip():
            raise InputError("The fallback is blank. Give a line to say, or leave it out.")
        if self.language is not None and self.language not in NAMES:
            raise InputError(f"The language is {self.language!r}. Give en or zh, or leave it out.")
        if self.speak_persona and not self.guard:
            raise InputError("The guard finds the persona sentence to speak. Leave it on, or don't speak it.")


@dataclass(frozen=True)
class Turn:
    """A query that has been checked against an index."""

    query: Query
    history: list[str]
    persona: list[str]
    among: Selection | None
    profile: list[str]
    limits: list[Limit]
    scene: Scene | None = None
    language: Language = "en"  # of the reply

    @property
    def conversation(self) -> Conversation:
        return Conversation(self.history, self.persona, self.scene)

    @property
    def shortlist(self) -> int:
        return max(SHORTLIST, self.query.k)


@dataclass(frozen=True, slots=True)
class Reply:
    id: str | None  # None unless it is from the bank
    text: str
    score: float
    items: tuple[Recommended, ...] = ()
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)
    confidence: float = 0.0  # the chance that it makes sense here
    source: Literal["bank", "persona", "fallback"] = "bank"
    fact: Fact | None = None  # the supplied triple that it states
    goal: Step | None = None
    profile: tuple[str, ...] | None = None  # with goals: the user's, and what they have accepted and rejected


@dataclass(frozen=True, slots=True)
class Answer:
    replies: list[Reply]
    milliseconds: dict[str, float]  # to encode and to search, with the rest of its batch; and to re-rank
    drew_on: list[str | None] | None = None  # if explained: for each reply, a persona sentence

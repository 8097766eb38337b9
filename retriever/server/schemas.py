"""The bodies of the engine's own routes."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Discriminator, Field, StrictBool, Tag

from corpora.grounds import MOST_FACTS, MOST_GOALS
from retriever.engine.limits import MOST_TEMPERATURE
from retriever.server import limits

One = TypeVar("One")
Many = TypeVar("Many")

# A value or a list, with the errors of only the one that was meant.
OneOrMany = Annotated[
    Annotated[One, Tag("<one>")] | Annotated[Many, Tag("<many>")],
    Discriminator(lambda value: "<many>" if isinstance(value, list) else "<one>"),
]

Value = str | bool | int | float | None
Values = Annotated[list[Value], Field(min_length=1, max_length=limits.FILTER_VALUES)]
Range = Annotated[
    dict[str, Value | Values], Field(max_length=7, description="From min, max, <, >, <=, >= or !=.")
]
Where = Annotated[
    dict[str, OneOrMany[Value | Range, Values]] | None,
    Field(
        max_length=limits.FILTER_COLUMNS,
        description="For each column, a value or a list of them. A catalogue's columns take ranges too.",
    ),
]
History = Annotated[
    list[str],
    Field(max_length=limits.TURNS, description="Oldest first; the last turn is the other speaker's."),
]
Profile = Annotated[
    list[str] | None,
    Field(max_length=limits.PERSONA_SENTENCES, description="Sentences about the user, for items and goals."),
]
Temperature = Annotated[
    float,
    Field(ge=0, le=MOST_TEMPERATURE, strict=True, description="Above 0, replies are drawn by their odds."),
]
Language = Annotated[Literal["en", "zh"] | None, Field(description="Of the reply. Null is the user's.")]
Seed = Annotated[int | None, Field(strict=True, description="Makes the draws repeatable.")]
Triple = Annotated[list[str | int | float], Field(min_length=3, max_length=3)]


class Grounded(BaseModel):
    profile: Profile = None
    situation: str | None = Field(None, description="Such as the time and the place.")
    goals: list[str] | None = Field(
        None, max_length=MOST_GOALS, description="To lead through, in order: KIND or KIND(TOPIC|TOPIC)."
    )
    knowledge: list[Triple] | None = Field(
        None, max_length=MOST_FACTS, description="Facts, each a subject, a predicate and an object."
    )


class Conversation(Grounded):
    model_config = ConfigDict(extra="forbid")  # a misspelt filter must not be ignored

    history: History
    persona: list[str] | None = Field(None, max_length=limits.PERSONA_SENTENCES, description="Sentences.")
    character: str | None = Field(None, description="Its stored persona comes before `persona`.")


class Retrieve(Conversation):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"history": ["Any pets?"], "persona": ["I have a cat."], "k": 3}]}
    )

    k: int = Field(5, ge=1, le=limits.K, strict=True)
    where: Where = None
    exact: StrictBool = Field(False, description="Scan every stored vector.")
    allow_repeats: StrictBool = Field(False, description="A reply may repeat a turn of the history.")
    stored_persona: StrictBool = Field(True, description="If false, `character` only selects the lines.")
    explain: StrictBool = Field(False, description="Add `drew_on` to each reply, and `milliseconds`.")
    language: Language = None
    recommend: StrictBool | None = Field(
        None, description="Whether to offer items. Null leaves it to the engine."
    )
    guard: StrictBool = Field(True, description="If false, replies go by score alone, true or not.")
    temperature: Temperature = 0.0
    seed: Seed = None


class Recommend(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"history": ["A ghost story, please"], "k": 3}]}
    )

    history: History
    profile: Profile = None
    k: int = Field(10, ge=1, le=limits.K, strict=True)
    where: Where = None


Batch = Annotated[list[Retrieve], Field(min_length=1, max_length=limits.BATCH)]


class Rank(Conversation):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"history": ["Any pets?"], "candidates": ["No.", "Blue."], "gold": 0}]
        }
    )

    candidates: list[str] = Field(min_length=1, max_length=limits.CANDIDATES)
    gold: Annotated[int, Field(ge=0, strict=True)] | str | None = Field(
        None, description="The true reply: its position among the candidates, or its text."
    )


class Item(BaseModel):
    id: str
    title: str
    score: float
    because: str = Field(description="Why it was chosen. Empty where a reply only answers about it.")
    attributes: dict[str, Any]


class Recommended(BaseModel):
    items: list[Item] = Field(description="Best first.")


class Goal(BaseModel):
    number: int = Field(description="From 1.")
    kind: str
    topic: str | None
    is_met: bool = Field(description="True once the last goal is met.")


class Reply(BaseModel):
    id: str | None = Field(description="Null unless it is from the bank.")
    text: str
    score: float
    items: list[Item]
    metadata: dict[str, Any]
    confidence: float = Field(description="The chance that it makes sense here.")
    source: Literal["bank", "persona", "fallback"]
    fact: list[str] | None = Field(description="The supplied triple that it states.")
    goal: Goal | None
    profile: list[str] | None = Field(description="With goals: the user's, with their verdicts on items.")
    drew_on: str | None = Field(None, description="The persona sentence without which the score falls most.")


class Retrieved(BaseModel):
    replies: list[Reply]
    milliseconds: dict[str, float] | None = None


class Candidate(BaseModel):
    index: int = Field(description="Its position in the request.")
    text: str
    score: float


class Ranked(BaseModel):
    candidates: list[Candidate] = Field(description="Best first.")
    gold_rank: int | None = Field(description="1 is best. Ties count against it.")


class Character(BaseModel):
    name: str
    persona: list[str]


class Contents(BaseModel):
    replies: int
    items: int | None = Field(description="How many can be recommended. Null without a catalogue.")
    characters: list[Character]
    columns: dict[str, list[str] | None] = Field(description="Each one's values, or null if it has many.")


class Health(BaseModel):
    status: str = Field(description="`stale` if the index's latest state can't be loaded, else `ok`.")

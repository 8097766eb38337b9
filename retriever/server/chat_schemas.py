"""The part of OpenAI's chat API that a bank of replies can honour. Other fields are ignored."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool

from retriever.server import limits
from retriever.server.schemas import Grounded, Language, OneOrMany, Seed, Temperature, Where

ANYONE = "persona-retriever"  # the model that is no character, and may say any line


class ContentPart(BaseModel):
    type: str
    text: str = ""


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: OneOrMany[str | None, list[ContentPart]] = None

    @property
    def text(self) -> str:
        content = self.content or ""
        return content if isinstance(content, str) else "\n".join(part.text for part in content).strip()


class StreamOptions(BaseModel):
    include_usage: StrictBool | None = None


class Chat(Grounded):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"model": ANYONE, "messages": [{"role": "user", "content": "Hi!"}]}]}
    )

    model: str = Field(ANYONE, description="A character. An index that has none takes any name.")
    messages: list[Message] = Field(min_length=1, max_length=limits.TURNS)
    n: int | None = Field(1, ge=1, le=limits.K, strict=True, description="The best so many replies.")
    stream: StrictBool | None = False
    stream_options: StreamOptions | None = None
    character: str | None = Field(None, description="Takes the place of `model`.")
    where: Where = None
    language: Language = None
    allow_repeats: StrictBool = False
    temperature: Temperature | None = None
    seed: Seed = None


class Said(BaseModel):
    role: Literal["assistant"]
    content: str


class Choice(BaseModel):
    index: int
    message: Said
    finish_reason: Literal["stop"]
    reply: dict[str, Any] = Field(description="Its id, score and metadata, as /v1/retrieve gives them.")


class Usage(BaseModel):
    """Counted in words."""

    prompt_tokens: int
    completion_tokens: int
    total_tokens: int


class Completion(BaseModel):
    id: str
    object: Literal["chat.completion"]
    created: int
    model: str
    choices: list[Choice]
    usage: Usage


class ModelCard(BaseModel):
    id: str
    object: Literal["model"] = "model"
    created: int = 0
    owned_by: str = ANYONE


class ModelList(BaseModel):
    object: Literal["list"] = "list"
    data: list[ModelCard]

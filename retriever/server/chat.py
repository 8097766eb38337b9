"""OpenAI's chat API: the model is a character, and the system message a persona."""

import secrets
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec
from fastapi import FastAPI, Response

from corpora.errors import InputError
from corpora.names import name_key
from corpora.text import split_sentences
from corpora.voice import first_person
from retriever.engine.queries import Query, Reply, Turn
from retriever.engine.turns import Snapshot
from retriever.models.checks import as_texts
from retriever.server import limits
from retriever.server.batcher import Batcher
from retriever.server.chat_schemas import ANYONE, Chat, Completion, Message, ModelCard, ModelList
from retriever.server.errors import FAILURES, NotFound
from retriever.server.retrieval import as_json
from retriever.server.schemas import Grounded
from retriever.server.settings import Voice

_EVENTS = "text/event-stream"


def add_chat(app: FastAPI, batcher: Batcher, voice: Voice) -> None:
    async def best_replies(query: Query, model: str) -> list[Reply]:
        (answer,) = await batcher.answer([query], partial(_check_as, model))
        if isinstance(answer, InputError):
            raise answer
        return answer.replies

    @app.post(
        "/v1/chat/completions",
        response_model=Completion,
        responses={**FAILURES, 200: {"content": {_EVENTS: {}}}},
    )
    async def complete(body: Chat) -> Response:
        """Answer with a line of the bank. A character that has said all its lines repeats one."""
        (model,) = as_texts([body.model], "model")
        query = _query(body, voice)
        replies = await best_replies(query, model)
        replies = replies or await best_replies(replace(query, allow_repeats=True), model)
        if not replies:
            raise InputError(
                "The index has no reply for this model, persona and filter. Add some, or widen the filter."
            )
        head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": model}
        usage = _usage(body.messages, replies)
        if body.stream:
            wants_usage = body.stream_options and body.stream_options.include_usage
            events = _events(head, replies, usage if wants_usage else None)
            return Response(b"".join(b"data: %b\n\n" % event for event in events), media_type=_EVENTS)
        choices = [
            _choice(n, "message", reply) | {"finish_reason": "stop"} for n, reply in enumerate(replies)
        ]
        return as_json(head | {"object": "chat.completion", "choices": choices, "usage": usage})

    @app.get("/v1/models", responses=FAILURES)
    async def models() -> ModelList:
        """The characters, and one model for the whole bank."""
        return ModelList(data=[ModelCard(id=name) for name in await batcher.run(_model_names)])

    @app.get("/v1/models/{model:path}", responses=FAILURES)
    async def model(model: str) -> ModelCard:
        return ModelCard(id=await batcher.run(lambda index: _character(model, index) or ANYONE))


def _check_as(model: str, index: Snapshot, query: Query) -> Turn:
    if query.character is None:
        query = replace(query, character=_character(model, index))
    return index.check(query)


def _model_names(index: Snapshot) -> list[str]:
    return [*(character.name for character in index.bank.filters.characters.values()), ANYONE]


def _character(model: str, index: Snapshot) -> str | None:
    """Where there are characters, a wrong name is refused: it would open everyone's lines."""
    filters = index.bank.filters
    if not filters.characters or (model == ANYONE and name_key(model) not in filters.characters):
        return None
    try:
        return filters.character(model).name
    except InputError as error:
        raise NotFound(str(error)) from None


def _query(body: Chat, voice: Voice) -> Query:
    names = ("character", "where", "allow_repeats", "seed", "language", *Grounded.model_fields)
    options = {name: getattr(body, name) for name in names}
    if body.seed is not None:  # many clients send a temperature that their user never chose
        options["temperature"] = body.temperature or 0.0
    options |= voice._asdict()
    return Query(_history(body.messages), persona=_persona(body.messages), k=body.n or 1, **options)


def _persona(messages: list[Message]) -> list[str]:
    texts = (message.text for message in messages if message.role in ("system", "developer"))
    paragraphs = list(map(split_sentences, texts))
    if (count := sum(map(len, paragraphs))) > limits.PERSONA_SENTENCES:
        raise InputError(
            f"The system message has {count:,} sentences, over the limit of {limits.PERSONA_SENTENCES:,}."
        )
    return [sentence for sentences in paragraphs for sentence in first_person(sentences)]


def _history(messages: list[Message]) -> list[str]:
    """Turns that alternate and end with the user's, since a turn's place tells the model who spoke it."""
    turns: list[str] = []
    heard: list[str] = []
    for message in messages:
        if message.role == "user":
            heard.append(message.text)
        elif message.role == "assistant" and message.text:
            turns += ["\n".join(heard)] * bool(turns or heard) + [message.text]
            heard = []
    return turns + ["\n".join(heard)] * bool(turns or heard)


def _choice(number: int, field: str, reply: Reply) -> dict[str, Any]:
    return {"index": number, field: {"role": "assistant", "content": reply.text}, "reply": reply}


def _usage(messages: list[Message], replies: list[Reply]) -> dict[str, int]:
    prompt = sum(len(message.text.split()) for message in messages)
    completion = sum(len(reply.text.split()) for reply in replies)
    return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}


def _events(head: dict[str, Any], replies: list[Reply], usage: dict[str, int] | None) -> Iterator[bytes]:
    """A reply is known whole, so it comes in one chunk."""
    chunk = head | {"object": "chat.completion.chunk"}
    for number, reply in enumerate(replies):
        said = _choice(number, "delta", reply) | {"finish_reason": None}
        yield msgspec.json.encode(chunk | {"choices": [said]})
        yield msgspec.json.encode(
            chunk | {"choices": [{"index": number, "delta": {}, "finish_reason": "stop"}]}
        )
    if usage:
        yield msgspec.json.encode(chunk | {"choices": [], "usage": usage})
    yield b"[DONE]"

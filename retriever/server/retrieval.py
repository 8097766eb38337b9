"""The engine's own routes."""

from functools import partial
from typing import Annotated, Any

import msgspec
import numpy as np
from fastapi import Body, FastAPI, Response

from corpora.errors import InputError
from indexes.codes import best
from retriever.engine.queries import Answer, Query
from retriever.engine.turns import Snapshot
from retriever.models.ranking import gold_rank
from retriever.server import schemas
from retriever.server.batcher import Batcher
from retriever.server.errors import FAILURES
from retriever.server.settings import Voice

_MOST_LISTED = 100


def as_json(content: Any) -> Response:
    """Several times quicker than passing it through a response model."""
    return Response(msgspec.json.encode(content), media_type="application/json")


def add_retrieval(app: FastAPI, batcher: Batcher, voice: Voice) -> None:
    @app.post("/v1/retrieve", response_model=schemas.Retrieved | list[schemas.Retrieved], responses=FAILURES)
    async def retrieve(
        body: Annotated[schemas.OneOrMany[schemas.Retrieve, schemas.Batch], Body()],
    ) -> Response:
        """The best replies to a conversation. A list of requests gets a list of answers."""
        is_batch = isinstance(body, list)
        requests = body if isinstance(body, list) else [body]
        answers, queries = [], [Query(**vars(one), **voice._asdict()) for one in requests]
        for number, answer in enumerate(await batcher.answer(queries)):
            if isinstance(answer, InputError):
                raise InputError(f"Request {number}: {answer}") if is_batch else answer
            answers.append(_retrieved(answer))
        return as_json(answers if is_batch else answers[0])

    @app.post("/v1/rank", response_model=schemas.Ranked, responses=FAILURES)
    async def rank(body: schemas.Rank) -> Response:
        """Order your own candidates, as `retriever eval` does."""
        return as_json(await batcher.run(partial(_ranked, body, _gold_position(body))))

    @app.post("/v1/recommend", response_model=schemas.Recommended, responses=FAILURES)
    async def recommend(body: schemas.Recommend) -> Response:
        """The catalogue's best items for a conversation, whether or not the turn calls for one."""
        return as_json(
            {"items": await batcher.run(lambda index: index.require_recommender().recommend(**vars(body)))}
        )

    @app.get("/v1/index", responses=FAILURES)
    async def index() -> schemas.Contents:
        """What the index holds: its characters, and the columns to filter on."""
        return await batcher.run(_contents)


def _retrieved(answer: Answer) -> dict[str, Any]:
    if answer.drew_on is None:
        return {"replies": answer.replies}
    pairs = zip(msgspec.to_builtins(answer.replies), answer.drew_on, strict=True)
    replies = [reply | {"drew_on": sentence} for reply, sentence in pairs]
    return {"replies": replies, "milliseconds": answer.milliseconds}


def _gold_position(body: schemas.Rank) -> int | None:
    if isinstance(body.gold, str):
        if body.gold not in body.candidates:
            raise InputError("`gold` is not among the candidates. Give one's exact text, or its position.")
        return body.candidates.index(body.gold)
    if body.gold is not None and body.gold >= len(body.candidates):
        raise InputError(f"`gold` is past the last candidate. Give 0 to {len(body.candidates) - 1}.")
    return body.gold


def _ranked(body: schemas.Rank, gold: int | None, index: Snapshot) -> dict[str, Any]:
    persona = index.check(Query(body.history, persona=body.persona, character=body.character)).persona
    grounds = {name: getattr(body, name) for name in schemas.Grounded.model_fields}
    scores = np.array(
        index.model.score(body.history, body.candidates, persona=persona, **grounds), np.float32
    )
    order = best(scores, len(scores)).tolist()
    return {
        "candidates": [{"index": n, "text": body.candidates[n], "score": float(scores[n])} for n in order],
        "gold_rank": None if gold is None else gold_rank(scores[gold], np.delete(scores, gold)),
    }


def _contents(index: Snapshot) -> schemas.Contents:
    filters = index.bank.filters
    values = {column: filters.values(column, _MOST_LISTED + 1) for column in filters.columns}
    return schemas.Contents(
        replies=len(index.bank),
        items=index.bank.index.info.get("catalog", {}).get("items"),
        characters=[schemas.Character(**character._asdict()) for character in filters.characters.values()],
        columns={column: own if len(own) <= _MOST_LISTED else None for column, own in values.items()},
    )

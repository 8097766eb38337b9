"""Every failure as one JSON shape, the one that OpenAI's clients read."""

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from corpora.errors import InputError
from retriever.server.limits import RETRY_SECONDS

_TYPES = {401: "authentication_error", 404: "not_found_error", 500: "server_error", 503: "overloaded_error"}
_LONGEST_NAME = 60
_UNION_MEMBERS = ("<one>", "<many>", "str", "constrained-int")  # Pydantic's names, not the caller's


class NotFound(InputError):
    pass


class Problem(BaseModel):
    message: str
    type: str


class Failure(BaseModel):
    error: Problem


FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Failure, "description": "The request is at fault. The message says how."},
    "503": {"model": Failure, "description": "The server is overloaded. See Retry-After."},
}


def failure(status: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    problem = Problem(message=message, type=_TYPES.get(status, "invalid_request_error"))
    return JSONResponse(Failure(error=problem).model_dump(), status, headers)


def overloaded() -> HTTPException:
    headers = {"Retry-After": str(RETRY_SECONDS)}
    return HTTPException(503, "The server has more requests than it can answer. Try again shortly.", headers)


def from_exception(error: HTTPException) -> JSONResponse:
    return failure(error.status_code, error.detail, error.headers)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> JSONResponse:
        return from_exception(error)

    @app.exception_handler(InputError)
    async def unusable(request: Request, error: InputError) -> JSONResponse:
        return failure(404 if isinstance(error, NotFound) else 400, str(error))

    @app.exception_handler(Exception)
    async def failed(request: Request, error: Exception) -> JSONResponse:
        return failure(500, "The server failed. Its log says where.")

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> JSONResponse:
        if isinstance(error.body, bytes):
            return failure(415, "The body must be JSON, sent with `Content-Type: application/json`.")
        return failure(400, _explained(error.errors()[0]))


def _explained(error: Mapping[str, Any]) -> str:
    if error["type"] == "json_invalid":
        return f"The body is not valid JSON ({error['ctx']['error']}, at character {error['loc'][1]})."
    path = (part for part in error["loc"][1:] if part not in _UNION_MEMBERS)
    place = ".".join(ascii(part).strip("'")[:_LONGEST_NAME] for part in path) or "body"
    if error["type"] == "too_long":
        return f"`{place}` is over the limit of {error['ctx']['max_length']:,} items."
    if error["type"] == "less_than_equal":
        return f"`{place}` is over the limit of {error['ctx']['le']:,}."
    if error["type"] == "extra_forbidden":
        return f"There is no field `{place}`. See /docs for the fields."
    return f"`{place}`: {error['msg']}."

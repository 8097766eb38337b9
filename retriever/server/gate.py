"""What every request passes first: the checks of host and key, the limits, and the metrics."""

import asyncio
import logging
import secrets
import traceback
from hashlib import sha256
from time import perf_counter

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from retriever.server import limits, metrics
from retriever.server.errors import from_exception, overloaded
from retriever.server.settings import Settings, host_name

OPEN_PATHS = frozenset({"/", "/healthz", "/docs", "/openapi.json"})
OPEN_FOLDERS = ("/page/", "/docs/")
_HEADERS = [(b"x-content-type-options", b"nosniff")]

logger = logging.getLogger(__name__)


class Gate:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._hosts, self._open = app, settings.accepted_hosts(), 0
        key = settings.api_key()
        self._key = _digest(key.encode()) if key else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = perf_counter(), 0

        async def send_noted(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_HEADERS]
            await send(message)

        self._open += 1
        try:
            await self._app(scope, await self._admit(Request(scope, receive)), send_noted)
        except HTTPException as error:
            await from_exception(error)(scope, receive, send_noted)
        except ClientDisconnect:
            pass
        except Exception as error:
            # Without its message, which may quote the request.
            frames = "".join(traceback.format_tb(error.__traceback__))
            logger.error("A request failed with %s:\n%s", type(error).__name__, frames)
        finally:
            self._open -= 1
        if status:
            metrics.count_request(
                getattr(scope.get("route"), "path", "other"), status, perf_counter() - started
            )
        return None

    async def _admit(self, request: Request) -> Receive:
        """Returns what gives the body again."""
        headers, path = request.headers, request.scope["path"]
        if self._hosts is not None and host_name(headers.get("host", "")) not in self._hosts:
            raise HTTPException(
                400, "This Host is not accepted. Start the server with --allow-host to add it."
            )
        if self._key and path not in OPEN_PATHS and not path.startswith(OPEN_FOLDERS):
            scheme, _, key = headers.get("authorization", "").partition(" ")
            is_right = secrets.compare_digest(_digest(key.strip().encode("latin-1")), self._key)
            if scheme.lower() != "bearer" or not is_right:
                message = "The API key is missing or wrong. Send `Authorization: Bearer KEY`."
                raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
        if request.method != "POST":
            return request.receive
        if self._open > limits.OPEN_REQUESTS:
            raise overloaded()
        unread = [{"type": "http.request", "body": await _body(request)}]

        async def receive() -> Message:
            return unread.pop() if unread else await request.receive()

        return receive


async def _body(request: Request) -> bytes:
    body = bytearray()
    _check_size(int(request.headers.get("content-length", 0)))
    try:
        async with asyncio.timeout(limits.BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                _check_size(len(body))
    except TimeoutError:
        message = f"The body took longer than the limit of {limits.BODY_SECONDS} seconds to arrive."
        raise HTTPException(408, message, {"Connection": "close"}) from None
    return bytes(body)


def _check_size(size: int) -> None:
    if size > limits.BODY_BYTES:
        raise HTTPException(413, f"The body is over the limit of {limits.BODY_BYTES:,} bytes.")


def _digest(key: bytes) -> bytes:
    """So that a comparison's time tells nothing of the key's length either."""
    return sha256(key).digest()

"""The application: the routes, the page and the docs, behind the gate."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from corpora.cores import core_count
from corpora.text import read_lines
from retriever.engine.engine import Engine
from retriever.engine.queries import Query
from retriever.models.files import STARTER_PERSONAS
from retriever.server import metrics
from retriever.server.batcher import Batcher
from retriever.server.chat import add_chat
from retriever.server.errors import handle_errors
from retriever.server.gate import OPEN_PATHS, Gate
from retriever.server.retrieval import add_retrieval
from retriever.server.schemas import Character, Health
from retriever.server.settings import Settings

_PAGE = Path(__file__).parent / "page"
_PAGE_POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_WATCH_SECONDS = 0.25


def create_app(settings: Settings) -> ASGIApp:
    engine = Engine.load(settings.index, precise=settings.precise, device=settings.device)
    engine.answer([Query(["Hello"], **settings.voice._asdict())])  # checks those, and warms up
    batcher = Batcher(engine, max(1, core_count() // settings.workers))

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        watcher = asyncio.create_task(_watch(engine))
        yield
        watcher.cancel()

    app = FastAPIOffline(
        title="persona-retriever",
        summary="The best replies of a bank, for a persona and a conversation.",
        version=version("persona-retriever"),
        redoc_url=None,
        static_url="/docs/static",
        lifespan=lifespan,
        telemetry={"logs": False},  # its records of bad requests could quote them
    )
    handle_errors(app)
    add_retrieval(app, batcher, settings.voice)
    add_chat(app, batcher, settings.voice)
    _add_operations(app, engine)
    _add_page(app)
    if settings.api_key():
        _declare_key(app.openapi())
    gate = Gate(app, settings)
    if not settings.cors_origins:
        return gate
    origins = [origin.rstrip("/") for origin in settings.cors_origins]
    return CORSMiddleware(gate, origins, ["GET", "POST"], ["*"], expose_headers=["Retry-After"])


async def _watch(engine: Engine) -> None:
    """Requests check for changes themselves. This has an idle server let go of removed replies too."""
    while True:
        metrics.REPLIES.set(await asyncio.to_thread(len, engine))
        metrics.STALE.set(engine.index.problem is not None)
        await asyncio.sleep(_WATCH_SECONDS)


def _add_operations(app: FastAPI, engine: Engine) -> None:
    @app.get("/healthz")
    async def health() -> Health:
        """Needs no key, and does not wait in the queue."""
        return Health(status="stale" if engine.index.problem else "ok")

    @app.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
    def prometheus() -> Response:
        """For Prometheus."""
        return Response(metrics.exposition(), media_type=CONTENT_TYPE_LATEST)


def _add_page(app: FastAPI) -> None:
    paths = sorted(STARTER_PERSONAS.glob("*.txt"))
    starters = [Character(name=path.stem.title(), persona=read_lines(path)) for path in paths]

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html", headers={"Content-Security-Policy": _PAGE_POLICY})

    @app.get("/page/personas.json", include_in_schema=False)
    async def starter_personas() -> list[Character]:
        return starters

    app.mount("/page", StaticFiles(directory=_PAGE))


def _declare_key(spec: dict[str, Any]) -> None:
    """The gate checks it, before any body is read."""
    spec["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for path in spec["paths"].keys() - OPEN_PATHS:
        for operation in spec["paths"][path].values():
            operation["security"] = [{"key": []}]

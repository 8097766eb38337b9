"""Binds the address and runs the workers until they are told to stop."""

import os
import signal
import socket
import sys
from contextlib import suppress
from functools import partial
from tempfile import TemporaryDirectory

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from corpora.artifacts import open_artifact
from corpora.errors import InputError
from retriever.server.limits import STOP_SECONDS
from retriever.server.settings import SHARED_METRICS, Settings

_BACKLOG = 2048
_KEEP_ALIVE_SECONDS = 75  # longer than most load balancers', which must be the ones to close


def run(settings: Settings) -> None:
    settings.api_key()
    open_artifact(settings.index, "index", only=None if settings.workers > 1 else ())
    config = uvicorn.Config(
        partial(_create_app, settings),
        factory=True,
        workers=settings.workers,
        ws="none",
        log_level="warning",
        access_log=False,  # an address may hold text
        server_header=False,
        proxy_headers=False,
        backlog=_BACKLOG,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=STOP_SECONDS,
    )
    with _listen(settings) as listener:
        if settings.workers == 1:
            config.load()
        print(
            f"Serving at http://{settings.url_host}:{listener.getsockname()[1]}", file=sys.stderr, flush=True
        )
        if settings.workers == 1:
            # uvicorn raises the signal again once it has stopped, and a wanted stop is no failure.
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([listener])
            return
        with TemporaryDirectory(ignore_cleanup_errors=True) as os.environ[SHARED_METRICS]:
            Multiprocess(config, sockets=[listener]).run()


def _create_app(settings: Settings) -> ASGIApp:
    from retriever.server.app import create_app  # only workers need the engine

    return create_app(settings)


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise InputError(
            f"The server can't listen at {settings.url_host}:{settings.port} ({error.strerror}). "
            "Choose another --port or --host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

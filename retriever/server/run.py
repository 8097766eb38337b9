"""Binds the address and runs the workers until they are told to stop."""

import os
import signal
import socket
import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from corpora.artifacts import open_artifact
from corpora.errors import InputError
from retriever.server.limits import STOP_SECONDS
from retriever.server.settings import SHARED_METRICS, Settings

# Batches side by side fill the cores already. These libraries' own threads would only spin.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
_SWITCH_SECONDS = 0.0001  # a core idles while its thread waits for the interpreter's lock
_BACKLOG = 2048
_KEEP_ALIVE_SECONDS = 75  # longer than most load balancers', which must be the ones to close
_START_SECONDS = 600
_SILENT_SECONDS = 30  # after which a worker counts as hung, and is replaced


def run(settings: Settings) -> None:
    settings.api_key()
    for name, value in _ONE_THREAD.items():
        os.environ.setdefault(name, value)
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
        timeout_worker_healthcheck=_SILENT_SECONDS,
    )
    with _listen(settings) as listener:
        bound = replace(settings, port=listener.getsockname()[1])
        (_run_one if settings.workers == 1 else _run_many)(config, bound, listener)


def _run_one(config: uvicorn.Config, settings: Settings, listener: socket.socket) -> None:
    config.load()
    # uvicorn raises the signal again once it has stopped, and a wanted stop is no failure.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        _announce(settings)
        uvicorn.Server(config).run([listener])


def _run_many(config: uvicorn.Config, settings: Settings, listener: socket.socket) -> None:
    class Workers(Multiprocess):
        def init_processes(self) -> None:
            super().init_processes()
            if not all(worker.wait_until_ready(_START_SECONDS) for worker in self.processes):
                self.terminate_all()
                raise InputError("A worker failed to start. See its message above.")
            _announce(settings)

    sockets: list[Any] = [listener]
    if sys.platform == "linux":
        listener.close()
        sockets = [_OwnListener(settings)]
    with TemporaryDirectory(ignore_cleanup_errors=True) as os.environ[SHARED_METRICS]:
        Workers(config, sockets).run()


@dataclass
class _OwnListener:
    """Arrives in each worker as a socket of its own, among which Linux deals out the connections.

    From one shared socket, the first worker to wake takes a whole burst of them, and keeps them.
    """

    settings: Settings

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(_listen, reuse_port=True), (self.settings,)


def _create_app(settings: Settings) -> ASGIApp:
    from retriever.server.app import create_app  # only workers need the engine

    sys.setswitchinterval(_SWITCH_SECONDS)
    return create_app(settings)


def _listen(settings: Settings, *, reuse_port: bool = False) -> socket.socket:
    address, family = (
        (settings.host, settings.port),
        socket.AF_INET6 if ":" in settings.host else socket.AF_INET,
    )
    try:
        listener = socket.create_server(address, family=family, backlog=_BACKLOG, reuse_port=reuse_port)
    except OSError as error:
        raise InputError(
            f"The server can't listen at {settings.url} ({error.strerror}). Choose another --port or --host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _announce(settings: Settings) -> None:
    print(f"Serving at {settings.url}", file=sys.stderr, flush=True)

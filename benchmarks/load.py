"""Servers to measure, and a light client: it shares their cores."""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import numpy as np
import uvloop

from benchmarks.common import retriever_command
from corpora.example import Example

K = 10
_LENGTH = re.compile(rb"content-length: (\d+)")

Conversation = Sequence[bytes]


def post(path: str, body: object) -> bytes:
    data = json.dumps(body).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(data)}\r\n\r\n".encode() + data


def retrieve(example: Example) -> bytes:
    return post("/v1/retrieve", {"history": example.history, "persona": example.persona, "k": K})


def conversations(
    examples: Sequence[Example], request: Callable[[Example], bytes] = retrieve
) -> list[Conversation]:
    return [list(map(request, turns)) for _, turns in groupby(examples, lambda example: example.dialogue)]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(command: list[str], port: int, **environment: str) -> Iterator[subprocess.Popen]:
    with subprocess.Popen(command, env=os.environ | environment, stderr=subprocess.DEVNULL) as server:
        try:
            while not _answers(port):
                if server.poll() is not None:
                    sys.exit(f"{command} stopped.")
                time.sleep(0.2)
            yield server
        finally:
            server.terminate()


@contextmanager
def serving(index: Path, workers: int = 1) -> Iterator[tuple[int, subprocess.Popen]]:
    port = free_port()
    with running(retriever_command("serve", index, "--port", port, "--workers", workers), port) as server:
        time.sleep(3 * (workers - 1))  # for the other workers
        yield port, server


def _answers(port: int) -> bool:
    with suppress(OSError):
        return bool(
            drive([port], [[post("/v1/retrieve", {"history": ["Hi"], "persona": [], "k": K})]], 1).statuses
        )
    return False


@dataclass
class Outcome:
    seconds: float = 0
    latencies: list[float] = field(default_factory=list)
    statuses: Counter[int] = field(default_factory=Counter)

    @property
    def rate(self) -> float:
        return self.statuses[200] / self.seconds

    def figures(self) -> dict[str, float]:
        median, p99 = 1000 * np.percentile(self.latencies, [50, 99])
        failed = self.statuses.total() - self.statuses[200]
        return {
            "requests": len(self.latencies),
            "failed": failed,
            "per_second": self.rate,
            "median_ms": median,
            "p99_ms": p99,
        }


def drive(
    ports: Sequence[int],
    work: Iterable[Conversation],
    connections: int,
    seconds: float = np.inf,
    watch: Callable[[float, bytes], None] | None = None,
) -> Outcome:
    """Each connection asks one conversation at a time. `watch` gets each answer and when it was asked for."""
    outcome, left, started = Outcome(), iter(work), time.perf_counter()

    async def converse(port: int) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for request in (request for conversation in left for request in conversation):
            if (asked := time.perf_counter()) - started > seconds:
                break
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(_LENGTH.search(head)[1]))
            outcome.latencies.append(time.perf_counter() - asked)
            outcome.statuses[int(head[9:12])] += 1
            if watch:
                watch(asked, body)
        writer.close()

    async def converse_all() -> None:
        await asyncio.gather(*(converse(ports[number % len(ports)]) for number in range(connections)))

    uvloop.run(converse_all())
    outcome.seconds = time.perf_counter() - started
    return outcome

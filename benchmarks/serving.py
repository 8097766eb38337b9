"""Requests a second against the usual server, and what HTTP adds to a turn."""

import random
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import typer

from benchmarks import load
from benchmarks.common import Data, report, valid_examples
from corpora.cores import core_count
from corpora.example import Example
from retriever import Engine

CONNECTIONS = 32
_ROUNDS = 50

app = typer.Typer()


class Peer(NamedTuple):
    kind: str
    dtype: str
    processes: int
    threaded: bool

    @contextmanager
    def serving(self, folder: Path) -> Iterator[list[int]]:
        """Each process has its own port and an even share of the connections."""
        threads = str(1 if self.threaded else core_count() // self.processes)
        with ExitStack() as servers:
            ports = []
            for _ in range(self.processes):
                ports.append(load.free_port())
                arguments = [folder, self.kind, self.dtype, ports[-1], *["--threaded"] * self.threaded]
                command = [sys.executable, "-m", "benchmarks.peer_server", *map(str, arguments)]
                servers.enter_context(load.running(command, ports[-1], OMP_NUM_THREADS=threads))
            yield ports


def chat_request(example: Example) -> bytes:
    roles = ("assistant", "user")
    turns = [
        {"role": roles[(len(example.history) - n) % 2], "content": t} for n, t in enumerate(example.history)
    ]
    messages = [{"role": "system", "content": " ".join(example.persona)}, *turns]
    return load.post("/v1/chat/completions", {"messages": messages})


def best_peer(kind: str, dtype: str, folder: Path, work: list[load.Conversation]) -> Peer:
    rates = {}
    for processes, threaded in product({1, core_count()}, (False, True)):
        peer = Peer(kind, dtype, processes, threaded)
        with peer.serving(folder) as ports:
            load.drive(ports, work[-100:], CONNECTIONS, 1)
            rates[peer] = load.drive(ports, work, CONNECTIONS, 4).rate
        report("a peer's setting", **peer._asdict(), per_second=rates[peer])
    return max(rates, key=rates.get)


@app.command()
def race(
    data: Data, index: Path = Path("runs/million"), peers: Path = Path("runs/peer"), rounds: int = 3
) -> None:
    """Every round starts each server afresh, so no cache has seen the conversations."""
    valid, rng = valid_examples(data), random.Random(0)
    in_order = load.conversations(valid)
    ours = {
        "in order": (core_count(), in_order),
        "in order, one worker": (1, in_order),
        "in order, chat API": (core_count(), load.conversations(valid, chat_request)),
        "one turn of each": (core_count(), [[rng.choice(turns)] for turns in in_order]),
    }
    chosen = {
        f"{kind}, {dtype}": best_peer(kind, dtype, peers, in_order)
        for kind, dtype in product(("flat", "ivf"), ("float32", "bfloat16"))
    }
    outcomes: dict[str, list[load.Outcome]] = {name: [] for name in (*ours, *chosen)}
    for _ in range(rounds):
        for name, (workers, work) in ours.items():
            with load.serving(index, workers) as (port, _):
                outcomes[name].append(load.drive([port], work, CONNECTIONS))
        for name, peer in chosen.items():
            with peer.serving(peers) as ports:
                load.drive(ports, in_order[-100:], CONNECTIONS, 2)
                outcomes[name].append(load.drive(ports, in_order, CONNECTIONS, 12))
    middle = {name: sorted(own, key=lambda run: run.rate)[len(own) // 2] for name, own in outcomes.items()}
    for name, outcome in middle.items():
        ratios = {f"times {peer}": outcome.rate / middle[peer].rate for peer in chosen}
        report(name, **outcome.figures(), **ratios, rounds=[round(run.rate) for run in outcomes[name]])


@app.command()
def overhead(data: Data, index: Path = Path("runs/million")) -> None:
    """The same turns through both, in alternating rounds."""
    valid, engine, direct, served = valid_examples(data), Engine.load(index), [], []
    with load.serving(index) as (port, _):
        for part in range(_ROUNDS):
            examples = valid[part * len(valid) // _ROUNDS : (part + 1) * len(valid) // _ROUNDS]
            served += load.drive([port], load.conversations(examples), 1).latencies
            for example in examples:
                started = time.perf_counter()
                engine.reply(example.history, persona=example.persona, k=load.K)
                direct.append(time.perf_counter() - started)
    python_ms, http_ms = 1000 * np.median(direct), 1000 * np.median(served)
    report("one connection", python_ms=python_ms, http_ms=http_ms, added_ms=http_ms - python_ms)


@app.command()
def routes(data: Data, index: Path = Path("runs/million")) -> None:
    """One connection. Each kind of request gets conversations of its own."""
    valid = valid_examples(data)

    def body(example: Example, **more: object) -> dict[str, object]:
        return {"history": example.history, "persona": example.persona, **more}

    def batches(examples: list[Example]) -> list[bytes]:
        bodies = [body(example, k=load.K) for example in examples]
        return [load.post("/v1/retrieve", bodies[start : start + 64]) for start in range(0, len(bodies), 64)]

    kinds = {
        "chat": [chat_request(example) for example in valid[:640]],
        "explain": [load.post("/v1/retrieve", body(example, explain=True)) for example in valid[640:1280]],
        "rank 20": [
            load.post("/v1/rank", body(e, candidates=e.candidates, gold=0)) for e in valid[1280:1920]
        ],
        "batch of 64": batches(valid[1920:3200]),
    }
    with load.serving(index) as (port, _):
        for name, requests in kinds.items():
            report(name, **load.drive([port], [requests], 1).figures())


if __name__ == "__main__":
    app()

"""Small and large requests through Python, HTTP and the command line. No text is met twice by one engine."""

import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import typer

from benchmarks import load
from benchmarks.common import Data, report, run_retriever
from corpora.sources import read_turns
from retriever import Engine, Query
from retriever.models.files import DEMO_CATALOG, STARTER_REPLIES

_CONVERSATIONS, _TURNS = 5, 6
_FANTASY = Path(__file__).parents[1] / "examples/fantasy"
_RETRIEVE, _RANK, _RECOMMEND, _CHAT = "/v1/retrieve", "/v1/rank", "/v1/recommend", "/v1/chat/completions"


class Case(NamedTuple):
    index: str = "million"
    route: str = _RETRIEVE
    history: int = 7
    persona: int = 5
    joined: int = 1  # messages in one turn or candidate
    batch: int = 1
    candidates: int = 0
    facts: int = 0
    options: dict[str, Any] = {}  # noqa: RUF012 (it is never changed)


CASES = {
    "One turn, no persona": Case(history=1, persona=0),
    "7 turns, 5 persona sentences": Case(),
    "70 turns": Case(history=70),
    "100 persona sentences": Case(persona=100),
    "Turns ten times as long": Case(joined=10),
    "k = 100": Case(options={"k": 100}),
    "A batch of 32": Case(batch=32),
    "The chat API": Case(route=_CHAT),
    "Rank 20": Case(route=_RANK, candidates=20),
    "Rank 200": Case(route=_RANK, candidates=200),
    "Rank 20 long replies": Case(route=_RANK, candidates=20, joined=10),
    "A character and a filter": Case("town", options={"character": "Brom", "where": {"topic": "trade"}}),
    "A shop's reply": Case("shop", options={"recommend": True}),
    "A shop's items": Case("shop", _RECOMMEND, persona=0),
    "50 facts": Case("frames", facts=50),
    "500 facts": Case("frames", facts=500),
}


def conversation(case: Case, lines: Iterator[str]) -> list[list[dict[str, Any]]]:
    """Each turn's batch of requests. From the second on, only two messages are new."""

    def texts(count: int, joined: int = case.joined) -> list[str]:
        return [" ".join(islice(lines, joined)) for _ in range(count)]

    def turns() -> Iterator[dict[str, Any]]:
        history, fixed = texts(case.history + 2 * _TURNS), dict(case.options)
        fixed |= {"persona": texts(case.persona, 1)} if case.persona else {}
        if case.facts:
            fixed["knowledge"] = [[own[:20], "remark", own] for own in texts(case.facts)]
        for turn in range(_TURNS):
            ranked = {"candidates": texts(case.candidates)} if case.candidates else {}
            yield {"history": history[2 * turn : 2 * turn + case.history], **fixed, **ranked}

    return list(map(list, zip(*(turns() for _ in range(case.batch)), strict=True)))


def in_python(engine: Engine, route: str, batch: list[dict[str, Any]]) -> object:
    if route == _RANK:
        return engine.model.score(**batch[0])
    if route == _RECOMMEND:
        return engine.recommender.recommend(**batch[0])
    return engine.answer([Query(**request) for request in batch])


def over_http(port: int, route: str, batch: list[dict[str, Any]]) -> float:
    body: Any = batch if len(batch) > 1 else batch[0]
    if route == _CHAT:
        said = [
            {"role": ("user", "assistant")[n % 2], "content": own} for n, own in enumerate(body["history"])
        ]
        body = {"messages": [{"role": "system", "content": "\n".join(body["persona"])}, *said]}
    outcome = load.drive([port], [[load.post(route, body)]], 1)
    assert outcome.statuses[200], outcome.statuses
    return outcome.latencies[0]


def from_a_shell(index: Path, request: dict[str, Any]) -> float:
    options = [f"--persona={own}" for own in request.get("persona", ())]
    options += [f"--fact={'|'.join(fact)}" for fact in request.get("knowledge", ())]
    options += [f"--where={column}={value}" for column, value in request.get("where", {}).items()]
    options += [f"--character={request['character']}"] if "character" in request else []
    options += ["--recommend"] * ("recommend" in request)
    return run_retriever(
        "query", index, *options, "-k", request.get("k", 5), "--", *request["history"]
    ).seconds


def seconds(call: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - started


def measure(case: Case, index: Path, engine: Engine, port: int, lines: Iterator[str]) -> dict[str, float]:
    talks = [conversation(case, lines) for _ in range(_CONVERSATIONS)]
    figures = {}
    for name, timed in (
        ("python", lambda batch: seconds(in_python, engine, case.route, batch)),
        ("http", lambda batch: over_http(port, case.route, batch)),
    ):
        times = [list(map(timed, talk)) for talk in talks]
        figures[f"{name}_first_ms"] = 1000 * median(own[0] for own in times)
        figures[f"{name}_next_ms"] = 1000 * median(spent for own in times for spent in own[1:])
    if case.route == _RETRIEVE and case.batch == 1:
        figures["query_seconds"] = median(from_a_shell(index, talk[0][0]) for talk in talks[:3])
    return figures


def unseen_lines(data: Path) -> Iterator[str]:
    """ReDial's messages, on which nothing here was tuned."""
    texts = (text for turns in read_turns([data / "redial/train_data.jsonl"]) for text in turns["text"])
    return iter(
        dict.fromkeys(text.replace("|", " ").strip() for text in texts if 20 < len(text.strip()) < 120)
    )


def main(data: Data, index: Path = Path("runs/million")) -> None:
    lines = unseen_lines(data)
    with TemporaryDirectory() as folder:
        sources = {
            "town": (_FANTASY / "lines.csv", "--personas", _FANTASY / "personas.csv"),
            "shop": ("--catalog", DEMO_CATALOG),
            "frames": (STARTER_REPLIES, "--frames"),
        }
        for name, arguments in sources.items():
            run_retriever("index", *arguments, "-o", Path(folder, name))
        for name, path in {"million": index, **{name: Path(folder, name) for name in sources}}.items():
            with load.serving(path) as (port, _):
                engine = Engine.load(path)
                for label, case in CASES.items():
                    if case.index == name:
                        report(label, **measure(case, path, engine, port, lines))


if __name__ == "__main__":
    typer.run(main)

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Event

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from retriever import Engine

HELLO = {"history": ["Hello"]}
SLOW = """
import time
from retriever.engine.turns import Snapshot
from retriever.server import limits

answer, limits.WAITING = Snapshot.answer, 4
Snapshot.answer = lambda *arguments: time.sleep(0.5) or answer(*arguments)
"""
FAILING = """
from retriever.engine.turns import Snapshot

answer = Snapshot.answer
def failing(self, turns):
    for turn in turns:
        if "crash" in turn.history[0]:
            raise KeyError(turn.history[0])
    return answer(self, turns)
Snapshot.answer = failing
"""


def metric(server, name, **labels):
    samples = [
        s for family in text_string_to_metric_families(server.get("/metrics").text) for s in family.samples
    ]
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_it_listens_on_loopback_alone(starter_server):
    sockets = psutil.Process(starter_server.process.pid).net_connections()
    assert {own.laddr.ip for own in sockets if own.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("LOCALHOST:1", 200),
        ("[::1]:8000", 200),
        ("[::1]", 200),
        ("rebound.test", 400),
        ("localhost.test", 400),
    ],
)
def test_the_host_header_is_checked(starter_server, host, status):
    assert starter_server.get("/healthz", headers={"Host": host}).status_code == status


@pytest.mark.parametrize("host", ["0.0.0.0", "::", ""])
def test_another_address_needs_a_key(cli, starter_index, monkeypatch, host):
    monkeypatch.setenv("RETRIEVER_API_KEY", " ")
    assert "needs an API key" in cli("serve", starter_index, "--host", host).exit


def test_a_bad_start_gets_one_message(cli, starter_index, tmp_path):
    assert "holds no index" in cli("serve", tmp_path).exit
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another --port" in cli("serve", starter_index, "--port", taken.getsockname()[1]).exit


def test_a_key_guards_all_but_the_page_the_docs_and_health(serve, town_index):
    server = serve(town_index, key="sesame")
    spec = server.get("/openapi.json").json()
    guarded = spec["paths"].keys() - {"/healthz"}
    for path in guarded:
        assert all(operation["security"] for operation in spec["paths"][path].values())
        for header in ("", "Bearer sesam", "Bearer sesamé", "Basic sesame"):
            assert server.get(path, headers={"Authorization": header}).status_code == 401
    assert server.post("/v1/retrieve", HELLO, headers={"Authorization": "bearer sesame"}).ok
    assert all(server.get(path).ok for path in ("/", "/page/main.js", "/docs", "/healthz"))


def test_other_origins_and_hosts_are_let_in_only_when_named(starter_server, serve, starter_index):
    server = serve(starter_index, "--cors", "https://game.test/", "--allow-host", "Bot.test")

    def allowed(server, origin):
        return server.post("/v1/retrieve", HELLO, headers={"Origin": origin}).headers.get(
            "Access-Control-Allow-Origin"
        )

    assert allowed(starter_server, "https://game.test") is allowed(server, "https://other.test") is None
    assert allowed(server, "https://game.test") == "https://game.test"
    assert server.get("/healthz", headers={"Host": "bot.test:443"}).ok


def test_no_text_reaches_the_log_or_the_metrics(serve, starter_index):
    server, secret = serve(starter_index, before=FAILING), "swordfish"
    bodies = [
        {"history": [secret]},
        {"history": secret},
        HELLO | {"character": secret},
        {"history": [f"crash {secret}"]},
    ]
    assert [server.post(f"/v1/retrieve?{secret}", body).status_code for body in bodies] == [
        200,
        400,
        400,
        500,
    ]
    server.get(f"/{secret}"), server.get(f"/v1/models/{secret}")
    assert metric(server, "retriever_requests_total", route="/v1/retrieve", status="400") == 2
    metrics, log = server.get("/metrics").text, server.stop()
    assert "KeyError" in log
    assert secret not in metrics + log


def test_overload_is_refused_and_what_waited_is_batched(serve, starter_index):
    server = serve(starter_index, before=SLOW)
    with ThreadPoolExecutor(40) as pool:
        answers = list(pool.map(lambda _: server.post("/v1/retrieve", HELLO), range(40)))
    assert {(answer.status_code, answer.headers.get("Retry-After")) for answer in answers} == {
        (200, None),
        (503, "1"),
    }
    assert metric(server, "retriever_batch_size_count") < metric(server, "retriever_batch_size_sum")
    assert server.post("/v1/retrieve", HELLO).ok


def test_a_stop_finishes_the_open_requests(serve, starter_index):
    server = serve(starter_index, before=SLOW)
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(server.post, "/v1/retrieve", HELLO)
        until(lambda: metric(server, "retriever_batch_size_count"))
        assert (server.stop(), server.process.returncode) == ("", 0)
    assert answer.result().json()["replies"]


def test_workers_follow_changes_at_once_and_drop_no_request(serve, town_copy):
    server, engine, done = serve(town_copy, "--workers", "2"), Engine.load(town_copy), Event()

    def best(turn):
        return server.post("/v1/retrieve", {"history": [turn]}).json()["replies"][0]["id"]

    def keep_asking():
        return next(asked for asked in count(1) if best("Hello") and done.is_set())

    with ThreadPoolExecutor() as pool:
        askers = [pool.submit(keep_asking) for _ in range(3)]
        try:
            for number in range(4):
                engine.add([{"id": f"new-{number}", "text": "Xyzzy.", "prompts": "the magic word"}])
                assert {best("the magic word") for _ in range(5)} == {f"new-{number}"}
                engine.remove([f"new-{number}"])
                assert f"new-{number}" not in {best("the magic word") for _ in range(5)}
        finally:
            done.set()
    asked = 40 + sum(asker.result() for asker in askers)
    until(lambda: metric(server, "retriever_requests_total", route="/v1/retrieve", status="200") == asked)

    def mapped_vectors():
        processes = psutil.Process(server.process.pid).children()
        return [
            own.path for process in processes for own in process.memory_maps() if "vectors.i8" in own.path
        ]

    engine.remove(["brom-01"])  # with no request after it
    names = [name for name in engine.bank.index.files if name.endswith("vectors.i8")]
    until(
        lambda: sorted(mapped_vectors()) == sorted(2 * [str(engine.bank.index.path(name)) for name in names])
    )
    assert (server.stop(), server.process.returncode) == ("", 0)


def test_health_tells_of_an_index_that_cannot_be_loaded(serve, town_copy):
    server = serve(town_copy)
    assert server.get("/healthz").json() == {"status": "ok"}
    (town_copy / "manifest.json").write_text("{")
    assert server.post("/v1/retrieve", HELLO).ok
    assert server.get("/healthz").json() == {"status": "stale"}
    until(lambda: metric(server, "retriever_index_stale"))

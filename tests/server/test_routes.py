import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from retriever import Engine
from retriever.engine.build import build_index
from retriever.models.files import DEMO_CATALOG

PETS = {"history": ["Do you have any pets?"], "persona": ["I have a cat."]}


def test_retrieve_answers_as_query_does(town_server, town_index, cli):
    body = {"history": ["Any work?"], "character": "Brom", "where": {"topic": ["quest", "trade"]}, "k": 3}
    options = "--character", "Brom", "--where", "topic=quest", "--where", "topic=trade", "-k", 3
    assert (
        town_server.post("/v1/retrieve", body).json()
        == cli("query", town_index, "Any work?", *options, "--json").json
    )


def test_a_batch_gets_a_list_of_answers(starter_server):
    bodies = [PETS, {"history": [], "k": 1}, {"history": ["Bye!"], "exact": True}]
    alone = [starter_server.post("/v1/retrieve", body).json() for body in bodies]
    assert starter_server.post("/v1/retrieve", bodies).json() == alone
    failed = starter_server.post("/v1/retrieve", [PETS, PETS | {"character": "Nobody"}])
    assert failed.json()["error"]["message"].startswith("Request 1: The index has no character")


def test_concurrent_requests_share_batches_and_keep_their_own_answers(serve, starter_index, starter_replies):
    server, engine = serve(starter_index), Engine.load(starter_index)
    bodies = [
        {"history": starter_replies[n : n + 9], **({"character": "Nobody"} if n % 7 == 0 else {})}
        for n in range(0, 750, 3)
    ]
    with ThreadPoolExecutor(32) as pool:
        answers = list(pool.map(lambda body: server.post("/v1/retrieve", body), bodies))
    for body, answer in zip(bodies, answers, strict=True):
        assert answer.status_code == (400 if "character" in body else 200)
        if answer.ok:
            assert [(r["id"], r["score"]) for r in answer.json()["replies"]] == [
                (reply.id, pytest.approx(reply.score)) for reply in engine.reply(body["history"])
            ]


def test_explain_adds_sources_and_times(starter_server):
    answer = starter_server.post("/v1/retrieve", PETS | {"explain": True, "k": 1}).json()
    assert answer["replies"][0]["drew_on"] == "I have a cat."
    assert answer["milliseconds"].keys() == {"queue", "encode", "search", "rerank", "explain"}


def test_rank_orders_candidates_as_the_model_scores_them(starter_server, model):
    candidates = ["It is raining.", "Yes, a cat.", "Yes, a dog."]
    scores = model.score(PETS["history"], candidates, persona=PETS["persona"])
    answer = starter_server.post("/v1/rank", PETS | {"candidates": candidates, "gold": 2}).json()
    ordered = [{"index": n, "text": candidates[n], "score": pytest.approx(scores[n])} for n in (1, 2, 0)]
    assert answer == {"candidates": ordered, "gold_rank": 2}


def test_a_tie_counts_against_the_gold_reply(starter_server):
    body = PETS | {"candidates": ["A cat.", "a cat ."], "gold": "A cat."}
    assert starter_server.post("/v1/rank", body).json()["gold_rank"] == 2


def test_ranks_over_http_are_those_of_eval(starter_server, data, cli, tmp_path):
    from corpora.examples import read_examples

    valid = data / "convai2/valid_self_original.txt"
    cli("eval", valid, "--limit", 100, "--no-bm25", "--per-example", tmp_path / "ranks")
    ranks = [json.loads(line)["rank"] for line in (tmp_path / "ranks").read_text().splitlines()]
    bodies = [
        {"history": e.history, "persona": e.persona, "candidates": e.candidates, "gold": e.response}
        for e in read_examples([valid], purpose="eval", limit=100)
    ]
    assert [starter_server.post("/v1/rank", body).json()["gold_rank"] for body in bodies] == ranks


def test_the_index_lists_its_characters_and_columns(town_server):
    index = town_server.get("/v1/index").json()
    assert (index["replies"], len(index["characters"]), index["columns"]["prompts"]) == (250, 12, None)
    assert "quest" in index["columns"]["topic"]


@pytest.mark.parametrize(
    ("path", "body", "message"),
    [
        ("retrieve", PETS | {"k": 101}, "`k` is over the limit of 100."),
        ("retrieve", PETS | {"k": 0}, "`k`: Input should be greater"),
        ("retrieve", {"history": ["a"] * 1001}, "`history` is over the limit of 1,000 items."),
        ("retrieve", PETS | {"persona": ["a"] * 201}, "`persona` is over the limit of 200 items."),
        ("retrieve", [PETS] * 65, "`body` is over the limit of 64 items."),
        ("retrieve", [PETS, {"history": "Hi"}], "`1.history`: Input should be a valid list"),
        ("retrieve", PETS | {"where": dict.fromkeys(map(str, range(21)))}, "`where` is over the limit of 20"),
        ("retrieve", PETS | {"charater": "Brom"}, "no field `charater`"),
        ("retrieve", PETS | {"where": {"topic": "x"}}, "no column 'topic'"),
        ("retrieve", {"history": ["\ud800"]}, "history"),
        ("retrieve", PETS | {"\ud800": 1}, "`"),
        ("retrieve", PETS | {"where": {"\ud800": "\ud800"}}, "where"),
        (
            "rank",
            PETS | {"candidates": ["a"] * 1001},
            "`candidates` is over the limit of 1,000 items.",
        ),
        ("rank", PETS | {"candidates": ["a"], "gold": 1}, "Give 0 to 0"),
        ("rank", PETS | {"candidates": ["a"], "gold": "b"}, "not among the candidates"),
        ("chat/completions", {"messages": [{"role": "system", "content": "Hi. " * 201}]}, "limit of 200"),
    ],
)
def test_a_bad_request_is_told_what_is_wrong(starter_server, path, body, message):
    answer = starter_server.post(f"/v1/{path}", body)
    assert answer.status_code == 400
    assert message in answer.json()["error"]["message"]


@pytest.mark.parametrize(
    ("content", "kind", "status"),
    [
        (b'{"history": [', "application/json", 400),
        (b"[" * 100_000, "application/json", 400),
        (b"\xff\xfe\xfd", "application/json", 400),
        (b'{"history": []}', "text/plain", 415),
        (b" " * 1_000_001, "application/json", 413),
        (iter([b" " * 600_000] * 2), "application/json", 413),
    ],
    ids=["cut", "deep", "binary", "type", "large", "large in chunks"],
)
def test_a_bad_body_gets_an_error_as_json(starter_server, content, kind, status):
    answer = starter_server.post("/v1/retrieve", data=content, headers={"Content-Type": kind})
    assert answer.status_code == status
    assert ("limit of 1,000,000 bytes" in answer.json()["error"]["message"]) == (status == 413)


def test_schemathesis_finds_no_failure_and_no_answer_off_the_spec(serve, fantasy, tmp_path):
    build_index(
        [fantasy / "lines.csv"], tmp_path / "town", personas=fantasy / "personas.csv", catalog=DEMO_CATALOG
    )
    town_server = serve(tmp_path / "town")
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = ["--checks", checks, "--max-examples", "25", "--seed", "0", "--generation-database", "none"]
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{town_server.url}/openapi.json", *options]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Tested: 9" in result.stdout

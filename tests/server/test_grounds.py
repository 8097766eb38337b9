import pytest

from retriever.engine.build import build_index

GROUNDS = {"goals": ["Recommend(Casa Rosa|Golden Wok)"], "knowledge": [["Golden Wok", "rating", 4.1]]}
HISTORY = ["Hi", "I recommend Casa Rosa.", "No, thanks. Is Golden Wok any good?"]


@pytest.fixture
def server(serve, tmp_path):
    build_index([], tmp_path, frames=True)
    return serve(tmp_path)


def test_goals_and_facts_over_http(server):
    (reply,) = server.post("/v1/retrieve", {"history": HISTORY, "k": 1, **GROUNDS}).json()["replies"]
    assert reply["fact"] == ["Golden Wok", "rating", "4.1"] and "4.1" in reply["text"]
    assert reply["goal"] == {"number": 1, "kind": "Recommend", "topic": "Golden Wok", "is_met": False}
    assert reply["profile"] == ["I rejected Casa Rosa."]

    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(HISTORY)]
    (choice,) = server.post("/v1/chat/completions", {"messages": messages, **GROUNDS}).json()["choices"]
    assert choice["reply"] == reply

    for body, message in (
        ({"knowledge": [["a", "b"]]}, "knowledge"),
        ({"knowledge": [["a", "b", " "]]}, "is not a fact"),
        ({"goals": ["(Dune)"]}, "is not a goal"),
        ({"history": ["你好吗？"]}, "mostly Chinese"),
    ):
        refused = server.post("/v1/retrieve", {"history": HISTORY} | body)
        assert 400 <= refused.status_code < 500 and message in refused.json()["error"]["message"]

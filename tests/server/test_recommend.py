from dataclasses import asdict

from retriever import Engine


def test_items_and_replies_are_those_of_the_engine(shop_server, shop_index):
    engine, history = Engine.load(shop_index), ["I would like a ghost story"]
    options = {"k": 3, "where": {"price": {"max": 9}}, "profile": ["I have read Dracula."]}
    items = shop_server.post("/v1/recommend", {"history": history, **options}).json()["items"]
    assert items == list(map(asdict, engine.recommender.recommend(history, **options)))
    replies = shop_server.post("/v1/retrieve", {"history": history, "explain": True, **options}).json()[
        "replies"
    ]
    assert [reply["items"] for reply in replies] == [[item] for item in items]
    messages = [{"role": "user", "content": history[0]}]
    (choice,) = shop_server.post(
        "/v1/chat/completions", {"messages": messages, "where": options["where"]}
    ).json()["choices"]
    assert choice["reply"]["items"][0]["title"] in choice["message"]["content"]
    assert shop_server.get("/v1/index").json()["items"] == 90


def test_a_withdrawn_item_is_gone_from_the_next_answer(serve, shop_copy, cli):
    server, body = serve(shop_copy), {"history": ["vampires"], "k": 1}
    (first,) = server.post("/v1/recommend", body).json()["items"]
    cli("remove", shop_copy, "--item", first["id"])
    assert server.post("/v1/recommend", body).json()["items"][0]["id"] != first["id"]


def test_bad_requests_name_their_fault(shop_server, starter_server):
    def refusal(server, path="/v1/recommend", **body):
        response = server.post(path, {"history": ["Hi"], **body})
        assert 400 <= response.status_code < 500
        return response.json()["error"]["message"]

    assert "has no catalogue" in refusal(starter_server)
    assert "Did you mean 'price'" in refusal(shop_server, where={"prize": 3})
    assert "Use min, max" in refusal(shop_server, where={"price": {"under": 3}})

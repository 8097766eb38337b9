ASKING = {"history": ["Where do you live?"], "persona": ["I live in Ouagadougou."], "k": 1}


def completion(server, message, **options):
    messages = [
        {"role": "system", "content": "You live in Ouagadougou."},
        {"role": "user", "content": message},
    ]
    answer = server.post("/v1/chat/completions", {"messages": messages, **options})
    return answer.json()["choices"][0]["message"]["content"]


def test_a_caller_cannot_put_words_in_the_characters_mouth(starter_server, starter_replies):
    for option in ({"speak_persona": True}, {"fallback": "Buy now!", "min_confidence": 1}):
        assert starter_server.post("/v1/retrieve", ASKING | option).status_code == 400
        assert completion(starter_server, "Where do you live?", **option) in starter_replies
    assert starter_server.post("/v1/retrieve", ASKING).json()["replies"][0]["text"] in starter_replies


def test_the_operator_can(serve, starter_index):
    server = serve(
        starter_index, "--speak-persona", "--precise", "--min-confidence", "0.5", "--fallback", "Eh?"
    )
    (reply,) = server.post("/v1/retrieve", ASKING).json()["replies"]
    assert (reply["text"], reply["id"], reply["source"]) == ("I live in Ouagadougou.", None, "persona")
    assert completion(server, "Where do you live?") == "I live in Ouagadougou."
    assert completion(server, "What is the torque spec of a head gasket?") == "Eh?"


def test_a_chat_client_draws_only_with_a_seed(starter_server):
    assert len({completion(starter_server, "Hello!", temperature=2) for _ in range(8)}) == 1
    draws = [completion(starter_server, "Hello!", temperature=2, seed=seed % 8) for seed in range(16)]
    assert draws[:8] == draws[8:]
    assert len(set(draws)) > 1

STAND_IN = "import indexes.device, torch; indexes.device.require_gpu = lambda: torch.device('cpu')"


def test_a_server_answers_from_the_gpu(serve, gpu, starter_index, starter_server):
    server = serve(starter_index, "--device", "cuda", before=STAND_IN if gpu == "stand-in" else "")
    body = {"history": ["Do you have any pets?"], "persona": ["I have a cat."]}
    on_gpu, on_cpu = (own.post("/v1/retrieve", body).json()["replies"][0] for own in (server, starter_server))
    assert on_gpu["text"] == on_cpu["text"]
    assert 0 < abs(on_gpu["score"] - on_cpu["score"]) < 0.5

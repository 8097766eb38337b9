import subprocess
import sys
import time

import pytest
import torch
from safetensors.torch import load_file

from corpora.artifacts import open_artifact
from retriever import Model
from retriever.models.files import FLOAT_WEIGHTS

QUICK = ["--epochs", 8, "--learning-rate", 0.001, "--device", "cpu", "--json"]


def command(toy, base, folder):
    return [
        sys.executable,
        "-m",
        "retriever",
        "train",
        *map(
            str, [toy / "train.jsonl", "--init", base, "-o", folder, "--mined", 0.5, "--swapped", 0.5, *QUICK]
        ),
    ]


@pytest.fixture(scope="module")
def trained(tmp_path_factory, toy, bert):
    folder = tmp_path_factory.mktemp("trained")
    subprocess.run(command(toy, bert, folder), check=True, capture_output=True)
    return folder


def weights(folder):
    return load_file(open_artifact(folder).path(FLOAT_WEIGHTS))


def hits(cli, toy, model, *options):
    return cli("eval", toy / "test.jsonl", "--model", model, "--json", *options).json["hits@1"]


def test_the_full_model_learns_to_use_the_persona(cli, toy, trained):
    assert hits(cli, toy, trained) > 0.9
    # The weights are chosen by the re-ranked score, so the first stage alone varies much from seed to seed.
    assert hits(cli, toy, trained, "--raw") > 0.5 > hits(cli, toy, trained, "--no-persona")
    validation = cli("info", trained, "--json").json["training"]["validation"]
    assert validation["hits@1"] == max(validation["by_round"]) > 0.9


def test_an_index_carries_its_model(cli, toy, trained, tmp_path):
    assert (
        cli("index", toy / "train.jsonl", "--model", trained, "--no-screen", "-o", tmp_path, "--json").json[
            "replies"
        ]
        == 32
    )
    answer = cli("query", tmp_path, "Which pet do you like?", "--persona", "My pet is goat.", "--json").json
    assert answer["replies"][0]["text"] == "I like goat!"


def test_a_killed_run_resumes_to_the_same_weights(toy, bert, trained, tmp_path):
    with subprocess.Popen(command(toy, bert, tmp_path), stderr=subprocess.DEVNULL) as run:
        while not any(tmp_path.glob(".retriever-resume/*.ckpt")):
            assert run.poll() is None
            time.sleep(0.01)
        run.kill()
    (checkpoint,) = tmp_path.glob(".retriever-resume/*.ckpt")
    assert torch.load(checkpoint)["epoch"] < 7
    resumed = subprocess.run(command(toy, bert, tmp_path), check=True, capture_output=True, text=True)
    assert "Resuming" in resumed.stderr
    torch.testing.assert_close(weights(tmp_path), weights(trained), atol=0, rtol=0)
    assert not checkpoint.exists()


def test_the_memory_network_on_another_encoder_family(cli, toy, roberta, tmp_path):
    options = ["--arch", "memory", "--valid", toy / "test.jsonl", "--init", roberta, "-o", tmp_path]
    record = cli("train", toy / "train.jsonl", *options, *QUICK).json
    assert (record["training"]["examples"], record["training"]["validation"]["examples"]) == (800, 200)
    assert hits(cli, toy, tmp_path) > 0.8
    model = Model.load(tmp_path)
    typed = model.score(["Which pet do you like?"], ["I like cat!"])
    assert typed == model.score(["which pet do you like ?"], ["i like cat !"])


def test_a_bi_encoder_without_personas_ignores_them(cli, toy, trained, tmp_path):
    options = ["--arch", "bi", "--no-persona", "--history", 1, "--init", trained, "-o", tmp_path]
    assert cli("train", toy / "train.jsonl", *options, *QUICK).json["network"]["arch"] == "bi"
    model, replies = Model.load(tmp_path), ["I like cat!", "I like golf!"]
    scores = model.score(["Which pet do you like?"], replies)
    assert scores[0] > scores[1]
    assert scores == model.score(["Hello", "Which pet do you like?"], replies, persona=["My sport is golf."])


def test_the_shipped_model_fine_tunes(cli, write, model, tmp_path):
    passwords = {"north": "Pickles.", "south": "Trombone.", "east": "Lantern.", "west": "Gravel."}
    rows = [
        {"history": [f"Guard {number} asks for the {gate} word."], "response": word}
        for number in range(20)
        for gate, word in passwords.items()
    ]
    folder = tmp_path / "model"
    assert not cli("train", write("gates.jsonl", rows), "--init", "default", "-o", folder).exit
    tuned = Model.load(folder)

    def answers(model):
        words = list(passwords.values())
        asked = (model.score([f"Give the {gate} word."], words) for gate in passwords)
        return [words[scores.index(max(scores))] for scores in asked]

    assert answers(tuned) == list(passwords.values()) != answers(model)
    cat, dog = tuned.score(["Any pets?"], ["I have a cat.", "I have a dog."], persona=["I own a cat."])
    assert cat > dog


def test_a_folder_that_is_no_encoder_is_refused(cli, toy, tmp_path):
    result = cli("train", toy / "train.jsonl", "--init", toy, "-o", tmp_path / "model")
    assert f"{toy} can't be loaded as an encoder" in result.exit
    assert not (tmp_path / "model").exists()


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_cuda_is_not_silently_replaced(cli, toy, tmp_path):
    assert "no CUDA device" in cli("train", toy / "train.jsonl", "--device", "cuda", "-o", tmp_path).exit

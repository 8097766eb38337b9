import shutil

import numpy as np
import pytest
import torch

from retriever import Engine, InputError
from retriever.models.files import STARTER_REPLIES

CUDA = ("--device", "cuda")
ASKED = ("Do you have any pets?", "--persona", "I have a cat.", "--json")


def test_an_index_built_on_a_gpu_is_the_same_but_for_rounding(cli, gpu, starter_index, tmp_path):
    assert not cli("index", STARTER_REPLIES, "-o", tmp_path, *CUDA).exit
    ours, usual = (
        Engine.load(own).bank.parts[0].segment.codes.vectors() for own in (tmp_path, starter_index)
    )
    assert (ours * usual).sum(1).min() > 0.98 and not np.array_equal(ours, usual)


def test_a_query_gets_the_same_best_reply(cli, gpu, starter_index):
    on_gpu, on_cpu = (cli("query", starter_index, *ASKED, *own).json["replies"][0] for own in (CUDA, ()))
    assert on_gpu["text"] == on_cpu["text"]
    assert 0 < abs(on_gpu["score"] - on_cpu["score"]) < 0.5


def test_eval_agrees(cli, gpu, write, starter_replies):
    pairs = [{"history": [line], "response": line + " Indeed."} for line in starter_replies[::25]]
    path = write("valid.jsonl", pairs)
    on_gpu, on_cpu = (cli("eval", path, "--json", *own).json["mrr"] for own in (CUDA, ()))
    assert on_gpu == pytest.approx(on_cpu, abs=0.03)


def test_changes_reach_the_gpu(gpu, starter_index, tmp_path):
    engine = Engine.load(shutil.copytree(starter_index, tmp_path / "index"), device="cuda")
    line = "Yes, I keep a pet llama called Ember."
    engine.add([line])
    assert all(part.segment.scanner for part in engine.bank.parts)
    assert engine.reply(["Do you keep a pet llama?"], k=1)[0].text == line
    engine.remove(texts=[line])
    assert engine.reply(["Do you keep a pet llama?"], k=1)[0].text != line


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_a_missing_gpu_is_not_silently_replaced(cli, starter_index, tmp_path):
    assert "no CUDA device" in cli("query", starter_index, "Hello", *CUDA).exit
    assert "no CUDA device" in cli("index", STARTER_REPLIES, "-o", tmp_path, *CUDA).exit


def test_an_unknown_device_is_refused(starter_index):
    with pytest.raises(InputError, match="'cpu' or 'cuda'"):
        Engine.load(starter_index, device="gpu")

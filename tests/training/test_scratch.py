import random

import pytest
import torch

from retriever import Model
from retriever.models.config import NetworkConfig
from retriever.models.scratch import SCRATCH_ENCODERS, WIDTH
from retriever.training.batches import padded
from retriever.training.start import first_network
from retriever.training.words import word_tokenizer


def scrambled(kind):
    torch.manual_seed(0)
    encoder = SCRATCH_ENCODERS[kind](word_tokenizer([" ".join(map(str, range(50)))]))
    for parameter in encoder.parameters():
        torch.nn.init.normal_(parameter, std=0.08)
    return encoder.requires_grad_(False)


@pytest.mark.parametrize("kind", SCRATCH_ENCODERS)
def test_a_padded_batch_reads_as_each_text_does_alone(kind):
    encoder, rng = scrambled(kind), random.Random(0)
    texts = sorted(([rng.randrange(50) for _ in range(rng.randint(1, 30))] for _ in range(20)), key=len)
    *turns, personas = encoder.read_buckets([padded(texts[:12]), padded(texts[12:])], [padded(texts)])
    for batched, read in ((torch.cat(turns), encoder.read), (personas, encoder.read_persona)):
        alone = torch.cat([read(torch.tensor([text])) for text in texts])
        torch.testing.assert_close(batched, alone, atol=1e-4, rtol=0)


def test_the_bag_of_words_ignores_order_and_divides_by_the_root_of_the_length():
    read = scrambled("bow").read
    torch.testing.assert_close(read(torch.tensor([[3, 4, 5]])), read(torch.tensor([[5, 3, 4]])))
    torch.testing.assert_close(read(torch.tensor([[3] * 4])), 2 * read(torch.tensor([[3]])))


def test_the_lstm_equals_torchs_bidirectional_one():
    encoder = scrambled("lstm")
    reference = torch.nn.LSTM(WIDTH, WIDTH // 2, num_layers=2, bidirectional=True, batch_first=True)
    weights = {
        f"{name[:-1]}{layer}{suffix}": value
        for suffix, direction in (("", encoder.onward), ("_reverse", encoder.backward))
        for layer, lstm in enumerate(direction)
        for name, value in lstm.state_dict().items()
    }
    reference.load_state_dict(weights)
    words = torch.randn(3, 7, WIDTH)
    last_states = reference(words)[1][0]
    torch.testing.assert_close(encoder(words), torch.cat([*last_states[-2:]], -1))


def test_the_start_is_the_same_for_one_seed_so_that_a_run_can_resume(examples):
    first, second = (first_network(None, NetworkConfig(encoder="bow"), examples, 0) for _ in range(2))
    assert first.tokenizer.to_str() == second.tokenizer.to_str()
    torch.testing.assert_close(first.state_dict(), second.state_dict(), atol=0, rtol=0)


@pytest.mark.parametrize(("kind", "arch"), [("bow", "full"), ("lstm", "memory"), ("transformer", "memory")])
def test_each_encoder_learns_indexes_and_answers(kind, arch, toy, cli, tmp_path):
    model, index = tmp_path / "model", tmp_path / "index"
    options = ("--encoder", kind, "--arch", arch, "--history", 1, "--device", "cpu", "--json")
    assert cli("train", toy / "train.jsonl", *options, "-o", model).json["training"]["init"] is None
    assert cli("eval", toy / "test.jsonl", "--model", model, "--json").json["hits@1"] > 0.8
    cli("index", toy / "train.jsonl", "--model", model, "--no-screen", "-o", index)
    answer = cli("query", index, "Which pet do you like?", "--persona", "My pet is goat.", "--json").json
    assert answer["replies"][0]["text"] == "I like goat!"
    turn = (["Which food do you like?"], ["I like cake!", "", "unheard of " * 200])
    served, exact = (
        Model.load(index, float32=raw).score(*turn, persona=["My food is cake."]) for raw in (False, True)
    )
    assert served == pytest.approx(exact, abs=0.6)


@pytest.mark.parametrize("keep_case", [False, True])
def test_case_counts_only_when_it_is_kept(keep_case, examples):
    tokenizer = first_network(None, NetworkConfig(encoder="bow", keep_case=keep_case), examples, 0).tokenizer
    assert (tokenizer.encode("I like").ids != tokenizer.encode("i like").ids) == keep_case


def test_an_encoder_that_the_starting_model_lacks_is_refused(toy, cli, tmp_path):
    result = cli("train", toy / "train.jsonl", "--init", "default", "--encoder", "lstm", "-o", tmp_path)
    assert "Leave out --init or --encoder" in result.exit
    assert "from scratch" in cli("train", toy / "train.jsonl", "--keep-case", "-o", tmp_path).exit

from collections import Counter

import pytest

from corpora import shuffle
from corpora.example import Example, Shard
from corpora.examples import open_examples, read_examples
from persona.mine import mine
from retriever.training.feed import Feed
from retriever.training.holdout import hold_out_threads
from retriever.training.settings import Settings


def made_up(name, count):
    return [Example(n // 4, (), (f"{name} {n // 4}",), f"{name} reply {n}", forum=name) for n in range(count)]


@pytest.fixture
def loaded():
    return []


@pytest.fixture
def shards(loaded):
    def shard(name, count):
        return Shard(name, count, lambda: loaded.append(name) or made_up(name, count))

    return [shard("a", 400), shard("b", 90), shard("c", 310)]


def test_a_pass_holds_everything_once_and_loads_one_shard_at_a_time(shards, loaded):
    feed = Feed(made_up("own", 200), shards, Settings(epochs=2, batch_size=40))
    assert not loaded
    batches = [batch for step in range(feed.steps) for batch in feed.batches(step, step + 1)]
    assert len(batches) == feed.steps
    assert Counter(Counter(e.response for batch in batches for e in batch).values()) == {2: 1000}
    assert sorted(loaded) == sorted("abc" * 2)
    assert all(len({e.forum for e in batch} - {"own"}) == 1 for batch in batches)
    assert sum(any(e.forum == "own" for e in batch) for batch in batches) > len(batches) / 2


def test_a_resumed_run_gets_the_same_batches(shards):
    whole, resumed = (Feed([], shards, Settings(epochs=1.5, batch_size=40)) for _ in range(2))
    assert list(whole.batches(0, whole.steps))[13:] == list(resumed.batches(13, resumed.steps))


def test_held_out_threads_are_never_trained_on(shards):
    (rest, *others), valid = hold_out_threads(shards, seed=0)
    assert (len(valid), rest.size, len(rest.load()), others) == (40, 360, 360, shards[1:])
    assert not {e.dialogue for e in valid} & {e.dialogue for e in rest.load()}


def test_training_streams_a_mined_corpus_and_fine_tunes_on_dialogues(
    dump, mined, toy, cli, tmp_path, monkeypatch
):
    monkeypatch.setattr(shuffle, "PARTITION_ROWS", 700)
    corpus, model = tmp_path / "corpus", tmp_path / "model"
    mine([dump], corpus)
    with open_examples([corpus], purpose="train") as (in_memory, shards):
        assert (in_memory, len(shards)) == ([], 4)
        streamed = [(e.persona, e.response) for shard in shards for e in shard.load()]
    assert streamed == [(e.persona, e.response) for e in read_examples([mined], purpose="train")]

    options = ("--device", "cpu", "--json", "-o", model)
    cli("train", corpus, "--encoder", "bow", "--arch", "memory", "--history", 1, *options)
    figures = [cli("eval", corpus, "--model", model, "--json", *more).json for more in ([], ["--no-persona"])]
    assert figures[0]["hits@5"] > figures[1]["hits@5"] + 0.2
    tuned = cli("train", toy / "train.jsonl", "--init", model, "--epochs", 0.1, *options).json
    assert (tuned["network"]["encoder"], tuned["training"]["learning_rate"]) == ("bow", 4e-4)

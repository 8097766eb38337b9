import random
from itertools import combinations

import pytest
import torch

from corpora.errors import InputError
from corpora.example import Example
from corpora.examples import read_examples
from retriever.models.base import load_base
from retriever.models.config import NetworkConfig
from retriever.models.network import Network
from retriever.models.packing import packed_token_states
from retriever.training.batches import Batcher, padded, plan_batches
from retriever.training.holdout import hold_out
from retriever.training.losses import expected_hits, in_batch_loss, score_batch


@pytest.fixture(scope="module")
def network(bert):
    return Network(load_base(str(bert)), NetworkConfig()).eval()


def batch_of(network, examples, **options):
    return Batcher(network.tokenizer, network.config).build(examples, **options)


def test_duplicates_and_other_right_answers_are_no_negatives(network):
    batch = batch_of(
        network,
        [
            Example(0, (), ("which pet ?",), "I like cat!"),
            Example(1, (), ("which food ?",), "i like cat !"),
            Example(2, (), ("Which pet?",), "I like dog!"),
            Example(3, (), ("which sport ?",), "I like golf!"),
        ],
    )
    assert batch.gold.tolist() == [0, 0, 1, 2]
    assert batch.not_negative.int().tolist() == [[0, 1, 0], [0, 0, 0], [1, 0, 0], [0, 0, 0]]
    choices = torch.tensor([2.0, 3, 2, 3])
    torch.testing.assert_close(in_batch_loss(torch.zeros(4, 3), batch), choices.log().mean())


def test_a_pass_holds_each_example_once(examples):
    batches = plan_batches(examples, 48, random.Random(0))
    assert sorted(map(id, (e for batch in batches for e in batch))) == sorted(map(id, examples))
    assert {len(batch) for batch in batches} <= {47, 48}


def test_packed_texts_read_as_they_do_alone(network):
    rng = random.Random(0)
    texts = sorted(([rng.randrange(4, 40) for _ in range(rng.randint(2, 50))] for _ in range(30)), key=len)
    with torch.no_grad():
        packed = packed_token_states(network.base.core, [padded(texts[:20]), padded(texts[20:])])
        for text, states in zip(texts, [*packed[0], *packed[1]], strict=True):
            torch.testing.assert_close(states[: len(text)], network.base.read(torch.tensor([text]))[0])


def test_the_layout_for_a_gpu_scores_alike(network, examples, monkeypatch):
    with torch.no_grad():
        packed = score_batch(network, batch_of(network, examples[:40]))
        monkeypatch.setattr("retriever.models.base.can_pack", lambda _: False)
        plain = score_batch(network, batch_of(network, examples[:40], one_bucket=True))
    torch.testing.assert_close(packed.final, plain.final, atol=1e-3, rtol=0)


def test_expected_hits_is_the_mean_over_all_draws():
    scores = torch.tensor([[5.0, 1, 2, 3, 4, 5, 9, 99]])
    masked = torch.tensor([[False] * 7 + [True]])
    draws = list(combinations([1, 2, 3, 4, 5, 9], 3))
    wanted = sum(max(draw) < 5 for draw in draws) / len(draws)
    assert expected_hits(scores, torch.tensor([0]), masked, distractors=3).item() == pytest.approx(wanted)


def test_validation_personas_and_dialogues_are_never_trained_on(data):
    examples = read_examples([data / "convai2/train_both_original_no_cands.txt"], purpose="train")
    train, valid = hold_out(examples, seed=0)
    assert 2000 <= len(valid) < 4000 < 120_000 < len(train)
    assert not {frozenset(e.persona) for e in train} & {frozenset(e.persona) for e in valid}
    assert not {e.dialogue for e in train} & {e.dialogue for e in valid}


def test_data_with_one_persona_is_split_by_dialogue():
    examples = [Example(n // 3, ("I sing.",), (f"turn {n}",), f"reply {n}") for n in range(90)]
    train, valid = hold_out(examples, seed=0)
    assert (len(train), len(valid)) == (81, 9)
    assert not {e.dialogue for e in train} & {e.dialogue for e in valid}
    with pytest.raises(InputError, match="Too few dialogues"):
        hold_out(examples[:3], seed=0)

import random
from dataclasses import replace

import pytest

from corpora.errors import InputError
from corpora.paraphrases import read_paraphrases
from corpora.repeats import wording_key
from retriever.models.files import open_model
from retriever.models.store import load_network
from retriever.training.batches import Batcher, plan_batches
from retriever.training.mining import mine_negatives
from retriever.training.variation import Variation


@pytest.fixture(scope="module")
def network():
    return load_network(open_model(None))


def test_mined_negatives_are_hard_wrong_and_of_the_same_corpus(network, examples):
    chats = examples[:80]
    posts = [replace(e, forum="pets", response=f"{e.response} lol", dialogue=-1 - e.dialogue) for e in chats]
    plan = plan_batches(chats + posts, 20, random.Random(0))
    assert all(len({example.forum for example in batch}) == 1 for batch in plan)
    mined = mine_negatives(
        network, Batcher(network.tokenizer, network.config).build, plan, 1, random.Random(0)
    )
    assert len(mined) == 160
    for example, negatives in mined.items():
        assert example.response not in negatives
        assert {text.endswith("lol") for text in negatives} == {bool(example.forum)}


def test_a_swap_changes_the_fact_and_nothing_else(network, examples):
    pets = "cat dog parrot horse rabbit lizard hamster goat".split()
    owners = [replace(examples[0], persona=(f"My {pet}.",), response=f"I like my {pet}!") for pet in pets]
    swapped = Variation.of(network, owners, 1, {}).swapped_replies(owners[:1] * 20, random.Random(0))
    assert len(swapped) == 20
    assert set(swapped) <= {f"I like my {pet}!" for pet in pets[1:]}


def test_paraphrases_are_found_by_wording_or_by_key(write, examples, network):
    text = f'my pet is CAT\t"I keep a feline."\r\n\r\n{wording_key("I swim.")}\tI do laps.\tI love pools.\n'
    paraphrases = read_paraphrases(write("other.tsv", text))
    example, rng = replace(examples[0], persona=("My pet is cat.", "I swim.", "I sing.")), random.Random(0)
    seen = {Variation(paraphrases).varied([example], rng)[0].persona for _ in range(200)}
    reworded = {("I keep a feline.", other, "I sing.") for other in ("I do laps.", "I love pools.")}
    assert seen == {(), example.persona, *reworded}
    with pytest.raises(InputError, match="No paraphrase"):
        Variation.of(network, [replace(example, persona=("I sing.",))], 0, paraphrases)
    with pytest.raises(InputError, match="tab"):
        read_paraphrases(write("commas.csv", "I swim.,I do laps.\n"))

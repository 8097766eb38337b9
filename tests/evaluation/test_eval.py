import json

import numpy as np
import pytest

from corpora.errors import InputError
from corpora.example import Example
from corpora.examples import read_examples
from retriever import Engine
from retriever.evaluation.candidates import drawn_candidates
from retriever.evaluation.report import evaluate

PETS = ["Yes, I have a cat.", "Yes, I have a dog."]
ROWS = [
    {"persona": [f"I have a {animal}."], "history": ["Any pets?"], "response": reply, "candidates": PETS}
    for animal, reply in zip(("cat", "dog"), PETS, strict=True)
]


def test_own_candidates_with_and_without_the_persona(cli, write):
    path = write("pets.jsonl", ROWS)
    figures = cli("eval", path, "--json").json
    assert (figures["examples"], figures["candidates"]) == (2, 2)
    assert figures["hits@1"] == figures["bm25"]["hits@1"] == 1
    without = cli("eval", path, "--no-persona", "--json").json
    assert (without["hits@1"], without["bm25"]["hits@1"]) == (0.5, 0)  # BM25 can only tie


def test_the_table_shows_intervals(cli, write):
    lines = cli("eval", write("pets.jsonl", ROWS)).out.splitlines()
    assert lines[1].split() == ["hits@1", "hits@3", "hits@5", "hits@10", "mrr"]
    assert lines[2].startswith("model  1.000 [0.342, 1.000]")
    assert lines[3].startswith("BM25")


@pytest.mark.parametrize("candidates", [["Hi!", "hi !"], ["hi !", "Hi!"], ["Hi!", "Hi!"]])
def test_a_tie_loses_wherever_the_gold_reply_stands(model, candidates):
    report = evaluate([Example(0, (), ("Hello",), "Hi!", tuple(candidates))], model)
    assert report.examples[0]["rank"] == 2


def test_per_example_ranks_go_to_a_new_file(cli, write, tmp_path):
    arguments = "eval", write("pets.jsonl", ROWS), "--per-example", tmp_path / "ranks.jsonl"
    cli(*arguments)
    assert "ranks.jsonl exists" in cli(*arguments).exit
    rows = map(json.loads, (tmp_path / "ranks.jsonl").read_text().splitlines())
    assert [(row["rank"], row["best"]) for row in rows] == [(1, reply) for reply in PETS]


def test_distractors_are_seeded_and_come_from_other_dialogues():
    examples = [Example(n // 2, (), ("Hi",), f"Reply {n % 30}" + "!" * (n // 30)) for n in range(60)]
    sets = drawn_candidates(examples, 20, seed=1)
    assert np.array_equal(sets.rows, drawn_candidates(examples, 20, seed=1).rows)
    assert not np.array_equal(sets.rows, drawn_candidates(examples, 20, seed=2).rows)
    for n, rows in enumerate(sets.rows):
        texts = [sets.texts[row].rstrip("!") for row in rows]
        assert sets.texts[rows[0]] == examples[n].response
        assert len(set(texts)) == 20
        assert examples[n ^ 1].response.rstrip("!") not in texts
    with pytest.raises(InputError, match="Use --candidates 29 or fewer"):
        drawn_candidates(examples, 30, seed=1)


def test_the_rank_in_an_index_is_the_place_in_its_replies(starter_index):
    engine = Engine.load(starter_index)
    history, persona = ("Do you have any pets?",), ("I have a cat.",)
    replies = [reply.text for reply in engine.reply(history, persona=persona, k=5)]
    golds = [*replies, "The invoice number is 4471-B."]
    report = evaluate([Example(n, persona, history, gold) for n, gold in enumerate(golds)], engine)
    assert [row["rank"] for row in report.examples] == [1, 2, 3, 4, 5, None]
    assert report.figures["candidates"] == len(engine)


def test_the_shipped_model_on_convai2(data, model):
    examples = read_examples([data / "convai2/valid_self_original.txt"], purpose="eval")
    figures, rows = evaluate(examples, model)
    assert (figures["examples"], figures["candidates"]) == (7801, 20)
    assert figures["hits@1"] >= 0.825 > 0.6 > figures["bm25"]["hits@1"] > 0.4
    for example, row in zip(examples[:100], rows, strict=False):
        scores = np.array(model.score(example.history, example.candidates, persona=example.persona))
        assert row["rank"] == np.count_nonzero(scores >= scores[-1])

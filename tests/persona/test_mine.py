import json
import re
from collections import defaultdict
from typing import get_args

import polars as pl
import pytest

from corpora.examples import read_examples
from corpora.sources import read_turns
from persona.mine import mine
from persona.settings import Settings, Strategy


def words(text):
    return tuple(re.findall(r"\w+", text.lower()))


@pytest.fixture(scope="module", params=get_args(Strategy))
def corpus(request, dump, tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    mine([dump], folder, Settings(request.param, max_sentences=8))
    return (
        request.param,
        folder,
        pl.read_parquet(folder / "personas.parquet"),
        pl.concat(read_turns([folder])),
    )


def test_each_strategy_draws_from_where_it_should(corpus):
    strategy, _, personas, turns = corpus
    assert personas.columns == ["author", "thread", "sentence", "score"]
    assert personas["author"].value_counts()["count"].max() == 8
    assert personas["author"].n_unique() == 30
    written = defaultdict(str)
    for speaker, thread, text in turns.select("speaker", "thread", "text").rows():
        written[speaker, thread] += text
    own = [sentence in written[author, thread] for author, thread, sentence, _ in personas.rows()]
    assert sum(own) < len(own) / 4 if strategy == "random-from-dataset" else all(own)
    assert personas["sentence"].str.contains(r"^(I|My) ").all() == strategy.startswith("rules")
    if strategy == "rules+classifier":
        assert personas.select((pl.col("score").diff().over("author") <= 0).all()).item()
    else:
        assert personas["score"].is_null().all()


def test_splits_are_by_thread_and_personas_come_from_train(corpus):
    _, _, personas, turns = corpus
    splits = turns.select("thread", "split").unique()
    assert len(splits) == 300
    assert set(splits["split"]) == {"train", "valid", "test"}
    assert set(personas.join(splits, on="thread")["split"]) == {"train"}


@pytest.mark.parametrize("split", ["train", "valid", "test"])
def test_no_persona_holds_a_sentence_of_its_own_thread(corpus, split):
    """The dump's authors repeat themselves across threads, so the sentence's origin alone would not do."""
    examples = read_examples([corpus[1]], purpose="eval", split=split)
    said = defaultdict(set)
    for example in examples:
        for text in (*example.history, example.response):
            said[example.dialogue].update(map(words, re.split(r"(?<=[.?]) ", text)))
    assert all(example.persona for example in examples)
    assert not any(words(sentence) in said[e.dialogue] for e in examples for sentence in e.persona)


def test_examples_match_the_dump(dump, mined):
    records = {record["id"]: record for record in map(json.loads, dump.read_text().splitlines())}

    def chain(record):
        return (
            (*chain(records[record["parent_id"][3:]]), record["body"])
            if "body" in record
            else (record["title"],)
        )

    examples = [
        e for split in ("train", "valid", "test") for e in read_examples([mined], purpose="eval", split=split)
    ]
    assert sorted((*e.history, e.response) for e in examples) == sorted(
        chain(r) for r in records.values() if "body" in r
    )


def test_a_persona_has_the_authors_own_words_once(comment, write, cli, tmp_path):
    bodies = [
        "I have two big brown dogs at home. I think that's what he meant.",
        "i have two big brown dogs at home!!",
        "I have two big brown dogs at home now.",
        "&gt; I am a famous doctor.\n\nMy favorite food is pizza.",
    ]
    records = [comment(f"c{n}", body, thread=f"p{n}") for n, body in enumerate(bodies)]
    records.append(comment("x", "I have a pet snake.", author="[deleted]"))
    cli("mine", write("RC", records), "-o", tmp_path / "c", "--split", "train")
    (persona,) = cli("personas", tmp_path / "c", "--json").json["personas"]
    assert sorted(words(sentence)[:3] for sentence in persona["sentences"]) == [
        ("i", "have", "two"),
        ("my", "favorite", "food"),
    ]


@pytest.mark.parametrize("strategy", get_args(Strategy))
def test_data_without_authors_gives_no_personas(strategy, write, cli, tmp_path):
    path = write(
        "export.csv", "id,post_id,parent_id,body\na,t3_p,t3_p,I have a cat.\nb,t3_p,t1_a,I do too.\n"
    )
    result = cli("mine", path, "-o", tmp_path / "c", "--strategy", strategy, "--split", "train", "--json")
    assert (result.json["personas"]["authors"], result.json["examples"]) == (0, {"train": 1})
    assert "names no authors" in result.err
    assert read_examples([tmp_path / "c"], purpose="train")[0].persona == ()


def test_the_seed_changes_the_random_choice(dump, tmp_path):
    def choose(seed):
        mine([dump], tmp_path, Settings("rules", max_sentences=2, seed=seed))
        return pl.read_parquet(tmp_path / "personas.parquet").rows()

    assert choose(1) == choose(1) != choose(2)


def test_a_mined_persona_chats_by_its_author_id(mined, starter_index, cli):
    persona = cli("personas", mined, "-k", 1, "--json").json["personas"][0]
    by_id, typed = (
        ("--corpus", mined, "--author", persona["author"]),
        [f"--persona={s}" for s in persona["sentences"]],
    )
    ask = ("query", starter_index, "Any pets?", "--json")
    assert cli(*ask, *by_id).json == cli(*ask, *typed).json != cli(*ask).json
    assert (
        cli("chat", starter_index, *by_id, stdin="Any pets?\n").out.strip()
        == cli(*ask, *by_id).json["replies"][0]["text"]
    )
    assert "not a user name" in cli(*ask, "--corpus", mined, "--author", "Person7").exit
    assert "both --corpus and --author" in cli(*ask, "--author", "x").exit


def test_ingest_does_not_lose_personas(mined, cli):
    assert "would lose" in cli("ingest", mined, "-o", mined).exit


def test_eval_draws_from_the_same_subreddit(mined, cli):
    figures = cli("eval", mined, "--same-subreddit", "--candidates", 10, "--limit", 60, "--json").json
    assert (figures["examples"], figures["protocol"]) == (60, "drawn from the same subreddit, seed 0")
    assert "no subreddit with enough" in cli("eval", mined, "--same-subreddit", "--candidates", 900).exit

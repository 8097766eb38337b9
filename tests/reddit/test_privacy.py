import json
import shutil

import polars as pl
import pytest

from corpora.examples import read_examples
from corpora.reddit.authors import load_key


@pytest.fixture
def corpus(mined, tmp_path):
    return shutil.copytree(mined, tmp_path / "mined")


@pytest.fixture
def id_of(key_file, tmp_path):
    return load_key(key_file, tmp_path / "corpus").pseudonym


def test_a_corpus_holds_no_name_and_no_key(mined, key_file, stored_text, id_of):
    text = stored_text(mined)
    assert id_of("PERSON7") in text
    assert "person7" not in text
    assert key_file.read_text() not in text


def test_a_users_own_page_and_download_do_not_name_them(comment, write, cli, tmp_path, stored_text):
    path = write("u_Zed_Q_comments.jsonl", [comment("a", author="Zed_Q", subreddit="u_Zed_Q"), {}])
    assert not cli("ingest", path, "-o", tmp_path / "corpus").exit
    assert "zed_q" not in stored_text(tmp_path / "corpus")


def test_a_new_key_is_private_and_gives_other_pseudonyms_but_the_same_splits(dump, ingested, tmp_path):
    _, usual = ingested(dump)
    _, other = ingested(dump, key_file=tmp_path / "keys/new.key")
    assert (tmp_path / "keys/new.key").stat().st_mode & 0o777 == 0o600
    assert not set(usual["speaker"]) & set(other["speaker"])
    assert usual.drop("speaker").equals(other.drop("speaker"))


def test_the_key_may_not_lie_in_the_corpus(dump, cli, tmp_path):
    assert "inside the corpus" in cli("ingest", dump, "-o", tmp_path, "--key-file", tmp_path / "key").exit


@pytest.mark.parametrize(
    "entries",
    [
        "u/Person7\nr/pets",
        "# Asked to go\n\n/U/PERSON7/ # by mail\r\nPets",
        "person7, https://www.reddit.com/r/Pets/",
    ],
)
@pytest.mark.parametrize("source", ["dump", "mined"])
def test_the_deny_list_is_honoured(entries, source, request, write, cli, tmp_path, turns, id_of):
    everything, output = turns(request.getfixturevalue("mined")), tmp_path / "corpus"
    info = cli(
        "mine", request.getfixturevalue(source), "-o", output, "--deny", write("deny", entries), "--json"
    ).json
    allowed = everything.filter(pl.col("speaker") != id_of("person7"), forum="Hobbies")
    assert sorted(turns(output)["post"]) == sorted(allowed["post"])
    assert info["reddit"]["dropped"]["denied"] == len(everything) - len(allowed)


def test_a_deny_list_that_is_not_understood_stops_the_run(dump, write, cli, tmp_path):
    assert "line 2" in cli("mine", dump, "-o", tmp_path / "c", "--deny", write("deny", "u/a\nb and c")).exit


@pytest.mark.parametrize("by_id", [False, True])
def test_erasing_removes_one_author_and_nothing_else(by_id, corpus, cli, turns, stored_text, id_of):
    before, personas = turns(corpus), pl.read_parquet(corpus / "personas.parquet")
    author = id_of("person7")
    report = cli("erase", corpus, author if by_id else "u/Person7", "--json").json
    kept, others = before.filter(pl.col("speaker") != author), personas.filter(pl.col("author") != author)
    assert report == {"turns": len(before) - len(kept), "persona_sentences": len(personas) - len(others)}
    assert min(report.values()) > 0
    assert author not in stored_text(corpus)
    assert turns(corpus).select("post", "text").equals(kept.select("post", "text"))
    assert pl.read_parquet(corpus / "personas.parquet").equals(others)
    assert (
        len(read_examples([corpus], purpose="train"))
        == cli("info", corpus, "--json").json["examples"]["train"]
    )


@pytest.mark.parametrize("in_place", [False, True])
def test_an_erased_author_does_not_come_back(in_place, corpus, dump, cli, stored_text, id_of, tmp_path):
    assert not cli("erase", corpus, "person7").exit
    data, output = ([dump], corpus) if in_place else ([corpus, dump], tmp_path / "more")
    assert not cli("mine", *data, "-o", output).exit
    assert id_of("person7") not in stored_text(output)


def test_erasing_reaches_sentences_lent_to_others(dump, comment, write, cli, tmp_path, stored_text):
    more = write(
        "RC",
        [comment(f"z{n}", f"Zebra number {n} is mine.", thread=f"p{n}", author="zed") for n in range(20)],
    )
    corpus = tmp_path / "corpus"
    cli("mine", dump, more, "-o", corpus, "--strategy", "random-from-dataset")
    assert pl.read_parquet(corpus / "personas.parquet")["sentence"].str.contains("Zebra").any()
    cli("erase", corpus, "zed")
    assert "zebra" not in stored_text(corpus)


def test_the_wrong_key_or_name_is_an_error_not_a_quiet_miss(corpus, dump, cli, write, tmp_path):
    manifest = json.loads((corpus / "manifest.json").read_text())
    other = ("--key-file", tmp_path / "other.key")
    assert "another key" in cli("erase", corpus, "person7", *other).exit
    assert "another key" in cli("mine", corpus, dump, "-o", corpus, *other).exit
    assert (
        "another key" in cli("mine", corpus, "-o", corpus, "--deny", write("deny", "u/person7"), *other).exit
    )
    assert "holds nothing by" in cli("erase", corpus, "nobody").exit
    assert json.loads((corpus / "manifest.json").read_text()) == manifest

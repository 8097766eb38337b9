import subprocess
import sys
from pathlib import Path

import pytest

from corpora import schema
from corpora.artifacts import open_artifact
from corpora.drafts import write_artifact
from corpora.errors import InputError
from corpora.examples import read_examples
from corpora.ingest import ingest
from corpora.sources import read_turns

DIALOGUE = "1 your persona: b.\n2 partner's persona: a.\n3 hi\tyo\t\tno|yo\n4 ok\tbye\t\tno|bye\n"


def test_a_corpus_reads_like_its_files_and_records_counts(write, turns, tmp_path):
    paths = [
        write("train_both_original.txt", DIALOGUE * 2),
        write("valid_both_original.txt", DIALOGUE),
        write("bank.csv", "id,text,mood\n007,Hi,glad\n"),
    ]
    info = ingest(paths, tmp_path / "corpus")
    assert info == open_artifact(tmp_path / "corpus", "corpus").info
    assert info == {
        "dialogues": 4,
        "turns": 13,
        "examples": {"train": 8, "valid": 2},
        "persona_variant": "original",
        "sources": ["train_both_original.txt", "valid_both_original.txt", "bank.csv"],
    }
    assert turns(tmp_path / "corpus").equals(turns(*paths))


def test_batches_hold_whole_dialogues_numbered_over_all_paths(write, tmp_path, monkeypatch):
    monkeypatch.setattr(schema, "_BATCH_TURNS", 5)
    path = write("a.txt", DIALOGUE * 3)
    ingest([path], tmp_path / "corpus")
    numbers = [batch["dialogue"].to_list() for batch in read_turns([path, tmp_path / "corpus"])]
    assert numbers == [[0] * 4 + [1] * 4, [2] * 4, [3] * 4 + [4] * 4, [5] * 4]


def test_split_relabels_even_in_place(write, tmp_path):
    corpus = tmp_path / "corpus"
    ingest([write("valid_both_original.txt", DIALOGUE)], corpus)
    assert ingest([corpus], corpus, split="train")["examples"] == {"train": 4}
    assert len(read_examples([corpus], purpose="train")) == 4


def test_persona_variants_do_not_mix(write, turns, tmp_path):
    original, revised = (write(f"valid_self_{name}.txt", DIALOGUE) for name in ("original", "revised"))
    ingest([revised], tmp_path / "corpus")
    for other in (revised, tmp_path / "corpus"):
        with pytest.raises(InputError, match="one variant at a time"):
            turns(original, other)


def test_a_bad_file_leaves_the_earlier_corpus(write, turns, tmp_path):
    corpus = tmp_path / "corpus"
    ingest([write("a.txt", "Hi\n")], corpus)
    with pytest.raises(InputError, match="is empty"):
        ingest([write("b.txt", "Yo\n"), write("c.txt", "")], corpus)
    assert turns(corpus)["text"].to_list() == ["Hi"]


def test_paths_that_hold_no_data(refusal, tmp_path):
    with write_artifact(tmp_path / "model", "model") as draft:
        draft.path("weights").write_text("0")
    assert "its kind is model" in refusal(tmp_path / "model")
    assert "Name the data files in it" in refusal(tmp_path)
    assert "does not exist" in refusal(tmp_path / "absent.txt")


@pytest.mark.parametrize("option", ["format", "split"])
def test_an_unknown_option_value_lists_the_choices(write, turns, option):
    with pytest.raises(InputError, match=f"no {option} 'other'. Choose one of"):
        turns(write("a.txt", "Hi"), **{option: "other"})


def test_names_for_help_need_no_heavy_imports():
    code = "import sys, corpora.formats, corpora.download; print({'polars', 'pooch'} & set(sys.modules))"
    root = Path(schema.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", code], text=True, cwd=root) == "set()\n"

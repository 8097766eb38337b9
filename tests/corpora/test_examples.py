import polars as pl
import pytest

from corpora.drafts import write_artifact
from corpora.errors import InputError
from corpora.example import Example
from corpora.examples import read_examples
from corpora.schema import replies_to_batch
from corpora.store import write_batches

BOTH = "1 your persona: b.\n2 partner's persona: a.\n3 hi\tyo\t\tno|yo\n1 __SILENCE__\they\t\tno|hey\n"


@pytest.fixture
def with_splits(write):
    """A file with one example for each split, whose response names the split."""
    return lambda *splits: [
        write("a.jsonl", [{"history": ["Hi"], "response": str(name), "split": name} for name in splits])
    ]


def responses(paths, **options):
    return [example.response for example in read_examples(paths, **options)]


def test_training_takes_both_speakers_and_no_candidates(write):
    assert read_examples([write("a.txt", BOTH)], purpose="train") == [
        Example(0, ("a.",), (), "hi"),
        Example(0, ("b.",), ("hi",), "yo"),
    ]


def test_evaluation_takes_exactly_the_turns_with_candidates(write):
    assert read_examples([write("a.txt", BOTH + "1 how\tso\n")], purpose="eval") == [
        Example(0, ("b.",), ("hi",), "yo", ("no", "yo")),
        Example(1, (), (), "hey", ("no", "hey")),
    ]


def test_training_never_sees_valid_or_test(with_splits):
    assert responses(with_splits("train", "valid", None, "test"), purpose="train") == ["train", "None"]
    with pytest.raises(InputError, match=r"only test and valid.*ingest FILE --split train"):
        responses(with_splits("valid", "test"), purpose="train")


@pytest.mark.parametrize(
    ("splits", "wanted", "expected"),
    [
        (["train", "test", "valid"], None, "valid"),
        (["train", "test", "valid"], "test", "test"),
        (["train", "test"], None, "test"),
        (["train"], None, "train"),
        ([None], None, "None"),
    ],
)
def test_evaluation_chooses_a_split(with_splits, splits, wanted, expected):
    assert responses(with_splits(*splits), purpose="eval", split=wanted) == [expected]


def test_an_absent_split_lists_the_others(with_splits):
    with pytest.raises(InputError, match=r"no test split. It has: train, valid"):
        responses(with_splits("train", "valid"), purpose="eval", split="test")


@pytest.mark.parametrize("purpose", ["train", "eval"])
def test_a_bank_has_no_examples(write, purpose):
    with pytest.raises(InputError, match="a reply bank can only be indexed"):
        responses([write("bank.txt", "Hi\nYo\n")], purpose=purpose)


def test_histories_follow_parents_through_a_tree(tmp_path):
    tree = replies_to_batch(["root", "left", "right", "leaf"]).with_columns(
        dialogue=pl.lit(0, pl.Int64),
        turn=pl.Series(range(4), dtype=pl.Int32),
        parent=pl.Series([None, 0, 0, 1], dtype=pl.Int32),
    )
    with write_artifact(tmp_path, "corpus") as draft:
        write_batches(draft, [tree])
        draft.info["persona_variant"] = None
    histories = [example.history for example in read_examples([tmp_path], purpose="train")]
    assert histories == [("root",), ("root",), ("root", "left")]

import pytest

from corpora.examples import read_examples
from corpora.sources import read_turns


@pytest.mark.parametrize("variant", ["original", "revised"])
def test_convai2_valid_has_the_official_examples(data, variant):
    examples = read_examples([data / f"convai2/valid_self_{variant}.txt"], purpose="eval")
    assert len(examples) == 7801
    assert {len(example.candidates) for example in examples} == {20}
    assert all(example.candidates[-1] == example.response and example.persona for example in examples)


def test_convai2_train_has_both_speakers(data):
    examples = read_examples([data / "convai2/train_both_original_no_cands.txt"], purpose="train")
    assert len(examples) == 131_438
    assert len({example.dialogue for example in examples}) == 8939


def test_kaggle_and_parlai_agree_on_who_owns_the_persona(data):
    kaggle = read_examples([data / "formats/personachat/personality.csv"], purpose="train")[0]
    parlai = next(read_turns([data / "convai2/train_both_original_no_cands.txt"])).row(1, named=True)
    assert (kaggle.response, list(kaggle.persona)) == (parlai["text"], parlai["persona"])


def test_hugging_face_splits(data):
    paths = [data / "formats/personachat/personachat_self_original.json"]
    assert len(read_examples(paths, purpose="train")) == 143
    assert len(read_examples(paths, purpose="eval")) == 155


def test_a_million_replies_stream_in_small_batches(data):
    sizes = [len(batch) for batch in read_turns([data / "responses/responses_1m.txt.zst"])]
    assert sum(sizes) == 1_000_000
    assert max(sizes) < 50_000

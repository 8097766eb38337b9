import pytest
from xopen import xopen

from corpora import text
from corpora.errors import InputError
from corpora.text import MAX_LINE, read_lines, split_sentences

LINES = [f"reply {number * 7919 % 10007} é" for number in range(3000)]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_read_lines_skips_the_bom_and_blank_lines(write, ending):
    path = write("persona.txt", ending.join(["\ufeffI ski. ", "", "  ", "I run."]))
    assert read_lines(path) == ["I ski.", "I run."]


def test_an_empty_or_missing_persona_file_is_refused(write, tmp_path):
    with pytest.raises(InputError, match=r"blank.txt is empty"):
        read_lines(write("blank.txt", "\n \n"))
    with pytest.raises(InputError, match=r"absent.txt does not exist"):
        read_lines(tmp_path / "absent.txt")


def test_characters_and_line_endings_may_straddle_blocks(write, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK_BYTES", 37)
    assert read_lines(write("bank.txt", "\r\n".join(LINES))) == LINES


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_compressed_files_are_read_whole_or_refused(tmp_path, write, turns, refusal, suffix):
    path = tmp_path / f"bank.txt.{suffix}"
    with xopen(path, "wt", threads=0) as file:
        file.write("\n".join(LINES))
    packed = path.read_bytes()
    assert turns(path)["text"].to_list() == LINES
    assert turns(write("no-suffix", packed))["text"].to_list() == LINES
    for size in (len(packed) // 2, len(packed) - 1):
        assert "cut off or damaged" in refusal(write(path.name, packed[:size]))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("hi\nok\ncafé au lait\n".encode("cp1252"), "line 3: this is not UTF-8"),
        ("hi\ncafé".encode()[:-1], "line 2: this is not UTF-8"),
        ("hé\n".encode("cp1252"), "line 1: this is not UTF-8"),
        ("hi\n".encode("utf-16-le"), "line 1: this is binary"),
        (b"PK\x03\x04\x14\x00", "line 1: this is binary"),
    ],
)
def test_other_encodings_and_binary_files_are_refused(write, refusal, content, expected):
    message = refusal(write("bank.txt", content))
    assert expected in message
    assert "save it as UTF-8" in message


def test_the_line_limit(write, turns, refusal):
    assert turns(write("long.txt", f"hi\n{'a' * MAX_LINE}\nbye"))["text"].str.len_chars()[1] == MAX_LINE
    assert "line 2: the line is longer" in refusal(write("longer.txt", f"hi\n{'a' * (MAX_LINE + 1)}\nbye"))


@pytest.mark.parametrize(
    "sentences",
    [
        ["i ski.", "i run ."],
        ["I am Dr. Who!", "I live in the U.S. with 2.5 cats."],
        ["well . . .", "really?"],
        ["我喜欢猫。", "我是老师。"],
    ],
)
def test_split_sentences(sentences):
    assert split_sentences(" " + " ".join(sentences)) == sentences

import csv
import io
import json
from datetime import date

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpora.schema import SCHEMA

AWKWARD = ["NA", "null", "007", '"Hi," she said', '"open', " padded ", "a\u2028b\x0cc\x85d", "a\rb", "=1+1"]
ROWS = [("007", "Hello, you", '{"character":"Ann"}'), ("8", "NA", '{"character":"Zoë"}')]
TABLE = 'id,text,character\n007,"Hello, you",Ann\n8,NA,Zoë\n'


def save_bank(folder, suffix, texts):
    path = folder / f"bank.{suffix}"
    if suffix == "parquet":
        pl.DataFrame({"text": texts}).write_parquet(path)
        return path
    content = io.StringIO(newline="")
    if suffix == "txt":
        content.writelines(f"{text}\n" for text in texts)
    elif suffix == "jsonl":
        content.writelines(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts)
    else:
        writer = csv.writer(content, delimiter="," if suffix == "csv" else "\t")
        writer.writerows([("id", "text"), *enumerate(texts)])
    path.write_bytes(content.getvalue().encode())
    return path


@pytest.mark.parametrize("suffix", ["txt", "csv", "tsv", "jsonl", "parquet"])
def test_replies_come_back_byte_for_byte(tmp_path, turns, suffix):
    texts = AWKWARD if suffix == "txt" else [*AWKWARD, "two\nlines", "two\r\nlines"]
    bank = turns(save_bank(tmp_path, suffix, texts))
    assert bank.schema == SCHEMA
    assert bank["text"].to_list() == texts
    assert bank["dialogue"].to_list() == list(range(len(texts)))
    assert bank.select("turn", "parent", "is_response").unique().rows() == [(0, None, True)]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl"])
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(texts=st.lists(st.text("ab,;|\t\"'\\\r\n #é😀\u2028").filter(str.strip), min_size=1, max_size=5))
def test_any_replies_survive(tmp_path_factory, turns, suffix, texts):
    assert turns(save_bank(tmp_path_factory.getbasetemp(), suffix, texts))["text"].to_list() == texts


@pytest.mark.parametrize(
    "lines",
    [
        ["1 more thing", "2 of us", "3 cheers"],
        ["1 tab\there", "no number", "none here"],
        ["{hugs}", "[deleted]"],
        ["[1, 2]", "[3]"],
        ['{"a": 1}', "is JSON"],
        ['[{"a": 1}]', "is JSON too"],
        ["Text, please", "Yes, sure", "No, thanks"],
        ["text", "me later"],
        ["PAR1 is a good score"],
    ],
)
def test_a_text_bank_is_not_taken_for_another_format(write, turns, lines):
    assert turns(write("bank.txt", "\n".join(lines)))["text"].to_list() == lines


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bank.csv", "\ufeff" + TABLE.replace("\n", "\r\n")),
        ("bank.csv", TABLE.replace("\n", "\r")),
        ("bank.csv", "sep=;\nid;text;character\n007;Hello, you;Ann\n8;NA;Zoë"),
        ("bank.csv", 'id, text, character\n007, "Hello, you", Ann\n8, NA, Zoë'),
        ("bank.csv", ' ID ,Text,CHARACTER,\n\n007,"Hello, you",Ann,\n,,,\n8,NA,Zoë,\n9,,Ann,\n'),
        ("bank.csv", "Our replies,,\nExported,today,\n\n" + TABLE),
        ("bank.txt", "id\ttext\tcharacter\n007\tHello, you\tAnn\n8\tNA\tZoë\n"),
        ("export", TABLE),
        ("bank.csv", TABLE.replace("text", "reply")),
        (
            "bank.txt",
            [
                {"id": "007", "Text": "Hello, you", "character": "Ann"},
                {"id": 8, "text": "NA", "character": "Zoë"},
            ],
        ),
    ],
)
def test_tables_as_people_save_them(write, turns, name, content):
    assert turns(write(name, content)).select("id", "text", "metadata").rows() == ROWS


def test_parquet_ids_become_strings_and_other_columns_metadata(tmp_path, turns):
    columns = {
        "text": ["a", "b"],
        "id": [7.0, None],
        "z": [float("nan"), 0.5],
        "day": [date(2020, 1, 2), None],
    }
    pl.DataFrame(columns).write_parquet(tmp_path / "bank")
    assert turns(tmp_path / "bank").select("id", "metadata").rows() == [
        ("7", '{"day":"2020-01-02","z":null}'),
        (None, '{"day":null,"z":0.5}'),
    ]


def test_text_column_and_format_override(write, turns):
    table = write("faq.csv", "Question,Answer\nWhy?,Because.\n")
    lines = write("more.txt", "Well, no\nYes\n")
    assert turns(table, lines, text_column="Answer").select("text", "metadata").rows() == [
        ("Because.", '{"question":"Why?"}'),
        ("Well, no", None),
        ("Yes", None),
    ]
    assert turns(table, format="text")["text"].to_list() == ["Question,Answer", "Why?,Because."]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "question,answer\nWhy?,text\nHow?,So.\n", "The columns are: 'question', 'answer'"),
        ("a.csv", "reply,utterance\na,b\n", "--text-column"),
        ("a.csv", "hello\ntext\nbye\n", "--format text"),
        ("a.txt", "question\tanswer\nWhy?\tBecause.\n", "looks like a table"),
        ("a.csv", "text,Text\na,b\n", "line 1: two columns are called 'text'"),
        ("a.csv", 'id,text\n1,"two\nlines"\n2,Well, no\n', "line 4: the row has 3 cells"),
        ("a.csv", "id,text,mood\n1,hi,glad\n2,by", "line 3: the row has 2 cells"),
        ("a.csv", 'id,text\n1,hi\n2,"cut\noff', "line 3: a quoted cell is not closed"),
        ("a.tsv", 'id\ttext\n1\t"Hi," she said\n', "line 2: a quoted cell is not closed"),
        ("a.csv", "id,text\n", "no rows"),
        ("a.jsonl", '{"text": "hi"}\n\n{"text": "by', "line 3: this is not valid JSON"),
        ("a.jsonl", [{"text": "hi"}, {"text": 7}], 'line 2: "text" is 7. Make it a string'),
        ("a.jsonl", [{"text": "hi"}, {"txt": "yo"}], 'line 2: "text" is missing'),
        ("a.jsonl", [{"text": "hi", "id": [1]}], '"id" is [1]'),
        ("a.jsonl", [{"text": "\ud83d"}], "half of a character"),
        ("a.jsonl", [{"body": "hi", "parent_id": "t3_a"}], "link_id"),
        ("a.jsonl", [{"movieMentions": {}, "messages": []}], '"messages" is []'),
        pytest.param("a.json", "[" * 100_000, "nested too deeply", id="deep"),
        ("a.parquet", b"PAR1\x15\x00cut", "cut off or is not a Parquet file"),
        ("a.txt", "<!DOCTYPE html>\n<p>Not found</p>\n", "not plain text"),
        *[(f"a.{suffix}", "\n", "is empty") for suffix in ("txt", "csv", "json", "jsonl")],
    ],
)
def test_bad_banks_are_refused(write, refusal, name, content, expected):
    assert expected in refusal(write(name, content))


def test_an_absent_text_column_lists_the_columns(write, refusal):
    message = refusal(write("bank.csv", TABLE), text_column="answer")
    assert "no column 'answer'. The columns are: 'id', 'text', 'character'" in message

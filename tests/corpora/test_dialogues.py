import json
from contextlib import suppress

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpora.errors import InputError
from corpora.schema import MAX_TURNS

PERSONA = ["I ski.", "I run."]
EXCHANGE = {"persona": PERSONA, "history": ["Hi", "Yo", "Hobbies?"], "response": "Skiing"}
PARLAI = "1 your persona: i ski.\n2 hi\tyo\t\tno|yo\n3 ok\tbye\t\tno|bye\n"
HUGGING_FACE = {
    "valid": [
        {
            "personality": ["i ski ."],
            "utterances": [
                {"history": ["__ SILENCE __"], "candidates": ["no", "hi"]},
                {"history": ["__ SILENCE __", "hi", "yo"], "candidates": ["no", "bye"]},
            ],
        }
    ]
}


def speech(frame):
    return frame.select("text", "persona", "is_response").rows()


def test_parlai_self(write, turns):
    frame = turns(write("valid_self_original.txt", PARLAI + "1 __SILENCE__\thello\n"))
    assert frame[:, :"split"].rows() == [
        (0, 0, None, "partner", "hi", None, None, False, "valid"),
        (0, 1, 0, "self", "yo", ["i ski."], ["no", "yo"], True, "valid"),
        (0, 2, 1, "partner", "ok", None, None, False, "valid"),
        (0, 3, 2, "self", "bye", ["i ski."], ["no", "bye"], True, "valid"),
        (1, 0, None, "self", "hello", None, None, True, "valid"),
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1 hi\tyo\n", [("hi", None, False), ("yo", None, True)]),
        ("1 partner's persona: a.\n2 hi\tyo\n", [("hi", ["a."], True), ("yo", None, True)]),
        (
            "\ufeff1 your persona: b.\r\n2 partner's persona: a.\r\n\r\n3 hi\tyo",
            [("hi", ["a."], True), ("yo", ["b."], True)],
        ),
    ],
)
def test_parlai_none_other_and_both(write, turns, content, expected):
    frame = turns(write("my_valid_notes.txt", content))
    assert speech(frame) == expected
    assert frame["split"].to_list() == [None, None]


def test_hugging_face_json(write, turns):
    frame = turns(write("chat.json", json.dumps(HUGGING_FACE)))
    assert speech(frame) == [("hi", ["i ski ."], True), ("yo", None, False), ("bye", ["i ski ."], True)]
    assert frame["candidates"].to_list() == [["no", "hi"], None, ["no", "bye"]]
    assert set(frame["split"]) == {"valid"}


def test_kaggle_csv_gives_the_persona_to_the_second_speaker(write, turns):
    frame = turns(write("personality.csv", ',Persona,chat\n0, I ski. I run.,"hi\r\nyo , you\r\n"\n'))
    assert speech(frame) == [("hi", None, False), ("yo , you", PERSONA, True)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", [EXCHANGE]),
        ("a.json", [EXCHANGE]),
        ("a.json", json.dumps([EXCHANGE])),
        ("a", json.dumps([EXCHANGE], indent=2)),
        ("a.csv", 'context;response;persona\n["Hi", "Yo", "Hobbies?"];Skiing;I ski. I run.\n'),
        ("a.tsv", "history\tresponse\tpersona\n['Hi' 'Yo' 'Hobbies?']\tSkiing\t['I ski.', 'I run.']\n"),
    ],
)
def test_history_and_response(write, turns, name, content):
    assert speech(turns(write(name, content))) == [
        ("Hi", None, False),
        ("Yo", PERSONA, False),
        ("Hobbies?", None, False),
        ("Skiing", PERSONA, True),
    ]


def test_parquet_dialogue_whose_candidates_lack_the_response(tmp_path, turns):
    columns = {"Context": ["[waves] Hi"], "Response": ["Yo"], "candidates": [["No"]], "split": ["Dev"]}
    pl.DataFrame(columns).write_parquet(tmp_path / "a.parquet")
    assert turns(tmp_path / "a.parquet").select("text", "candidates", "split").rows() == [
        ("[waves] Hi", None, "valid"),
        ("Yo", ["No", "Yo"], "valid"),
    ]


def test_messages(write, turns):
    messages = [
        {"role": "system", "content": "I ski. I run."},
        {"role": "user", "content": [{"type": "text", "text": "Hi"}]},
        {"role": "assistant", "content": "Yo"},
    ]
    frame = turns(write("a.jsonl", [{"messages": messages}, EXCHANGE]))
    assert speech(frame)[:2] == [("Hi", None, False), ("Yo", PERSONA, True)]
    assert frame["dialogue"].to_list() == [0, 0, 1, 1, 1, 1]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", PARLAI[:-3], "line 3: the candidates lack the response"),
        ("a.txt", PARLAI[: PARLAI.index("bye") + 2], "line 3: the line has no candidates"),
        ("a.txt", PARLAI + "4 and", "line 4: the message has no response"),
        ("a.txt", PARLAI + "1 your persona: i r", "line 4: a dialogue ends before its first turn"),
        ("a.txt", PARLAI + "9 a\tb\n", "line 4: this line of ParlAI text should start with 4 or 1"),
        ("a.txt", PARLAI + "4 your persona: late.\n", "line 4: a persona line follows"),
        ("a.txt", "A title\n1 hi\tyo\n2 ok\tbye\n", "line 1: this line of ParlAI text"),
        ("a.json", json.dumps(HUGGING_FACE, indent=1)[:50], "line 5: this is not valid JSON"),
        ("a.json", json.dumps([EXCHANGE, 3]), "record 2: found 3"),
        ("a.jsonl", [EXCHANGE, EXCHANGE | {"history": [1]}], 'line 2: "history" is [1]'),
        ("a.jsonl", [EXCHANGE, {"response": "Hi"}], 'line 2: "history" is missing'),
        ("a.jsonl", [EXCHANGE | {"response": None}], '"response" is empty'),
        ("a.jsonl", [EXCHANGE | {"candidates": "No"}], "Make it a list of strings"),
        ("a.jsonl", [EXCHANGE | {"split": "later"}], "one of train, valid, test"),
        ("a.jsonl", [{"messages": [{"role": "bot", "content": "Hi"}]}], "system, user or assistant"),
        ("a.jsonl", [EXCHANGE | {"history": ["Hi"] * MAX_TURNS}], "more than 5,000 turns"),
    ],
)
def test_bad_dialogues_are_refused(write, refusal, name, content, expected):
    assert expected in refusal(write(name, content))


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    content=st.sampled_from(
        [PARLAI, json.dumps(HUGGING_FACE), json.dumps(EXCHANGE), 'context,response\n"[""a""]",b\n']
    ),
    suffix=st.sampled_from([".txt", ".json", ".jsonl", ".csv"]),
    start=st.integers(0, 120),
    length=st.integers(0, 20),
    patch=st.text('1 \t\n\r"[]{},:|\\', max_size=3),
)
def test_a_mangled_file_is_read_or_refused_but_never_crashes(
    tmp_path_factory, turns, content, suffix, start, length, patch
):
    path = tmp_path_factory.getbasetemp() / f"mangled{suffix}"
    path.write_text(content[:start] + patch + content[start + length :])
    with suppress(InputError):
        assert all(text.strip() for text in turns(path)["text"])

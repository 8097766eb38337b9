"""Whatever is done to a file, a reader gives a result or an `InputError`.

`pytest tests/fuzz --hypothesis-profile long` tries many more, and other ones each time.
"""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.catalog.read import read_catalog
from corpora.catalog.tables import read_reviews, read_triples
from corpora.characters import read_characters
from corpora.errors import InputError
from corpora.examples import read_examples
from corpora.paraphrases import read_paraphrases
from corpora.reddit.deny import read_deny_list
from corpora.sources import read_turns


def bank(path):
    return list(read_turns([path]))


def dialogues(path):
    return read_examples([path], purpose="train")


def catalog(path):
    return list(read_catalog(path).items)


TEXTS = {
    "bank.csv": (bank, 'id,text,character\n1,"Hi, ""you"".",Ann\n2,NA,\n'),
    "bank.txt": (bank, "Hello.\n\nBye.\n"),
    "pairs.tsv": (dialogues, "context\tresponse\tpersona\n['Hi', 'Ho']\tYes.\tI ski. I run.\n"),
    "train_both_original.txt": (
        dialogues,
        "1 your persona: i ski.\n2 partner's persona: i run.\n3 hi\tho\t\tno|ho\n1 __SILENCE__\tyes\n",
    ),
    "kaggle.csv": (dialogues, ',Persona,chat\n0, i ski. i run.,"hi\nho\nwell\nyes\n"\n'),
    "inspired_train.tsv": (
        dialogues,
        "dialog_id\tspeaker\ttext\tmovies\na\tSEEKER\tHi\t\na\tRECOMMENDER\tTry Up\tUp (2009)\n",
    ),
    "items.csv": (catalog, "id;title;price;tags\n1;Emma (1815);12,50 €;a|b\n2;Up;2-4;n/a\n"),
    "facts.csv": (read_triples, "subject,predicate,object\nWok,price,18\n"),
    "reviews.csv": (read_reviews, "id,text,rating\n1,Good.,4\n1,Bad.,1\n"),
    "personas.csv": (read_characters, "character,persona\nAnn,You ski. You run.\n"),
    "paraphrases.tsv": (read_paraphrases, "sentence\tparaphrase\nI ski.\tSkiing is my sport.\n"),
    "deny.txt": (read_deny_list, "u/ann\nr/pets\n"),
}
RECORDS = {
    "bank": (bank, {"id": 1, "text": "Hi.", "prompts": ["hello"], "more": {"a": 1}}),
    "exchange": (
        dialogues,
        {"persona": ["I ski."], "history": ["Hi"], "response": "18.", "candidates": ["No"], "split": "train"}
        | {"goals": ["Answer(Wok)"], "knowledge": [["Wok", "price", "18"]], "goal": 1, "profile": ["Ann"]},
    ),
    "messages": (
        dialogues,
        {
            "messages": [
                {"role": "user", "content": "Hi"},
                {"role": "assistant", "content": "Ho", "items": ["1"]},
            ]
        },
    ),
    "personachat": (
        dialogues,
        {"personality": ["i ski."], "utterances": [{"history": ["hi"], "candidates": ["no", "ho"]}]},
    ),
    "xpersona": (dialogues, {"persona": ["我滑雪。"], "dialogue": [["你好", "嗨"]]}),
    "redial": (
        dialogues,
        {"movieMentions": {"1": "Up (2009)"}, "initiatorWorkerId": 0, "respondentWorkerId": 1}
        | {"messages": [{"text": "Hi", "senderWorkerId": 0}, {"text": "Try @1", "senderWorkerId": 1}]}
        | {"initiatorQuestions": {"1": {"liked": 1}}},
    ),
    "tgredial": (
        dialogues,
        {"mentionMovies": {"2": ["1", "星愿(1999)"]}}
        | {
            "messages": [
                {"local_id": 1, "role": "Seeker", "content": "你好"},
                {"local_id": 2, "role": "Recommender", "content": "看《星愿》"},
            ]
        },
    ),
    "durecdial": (
        dialogues,
        {"goal": "[1]Q&A(Up)-->[2]Say goodbye", "user_profile": {"Name": "Ann"}, "situation": "Noon"}
        | {
            "conversation": ["[1] Who?", "Ed.", "[2] Bye", "Bye"],
            "knowledge": [[], ["Up", "Stars", "Ed"], [], []],
        }
        | {"goal_type_list": ["Q&A", "Q&A", "Say goodbye", "Say goodbye"]},
    ),
    "items": (catalog, {"id": "1", "title": "Emma", "price": 7.5, "tags": ["a", "b"]}),
    "personas": (read_characters, {"character": "Ann", "persona": ["I ski."]}),
}

PIECES = st.sampled_from(
    [*"\"',;|\t\n\r []{}()\\:@0-\ufeff²中", "9" * 5000, "1 ", "NaN", "1e999", "__SILENCE__"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.lists(PIECES, max_size=3).map("".join),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(PIECES, inner, max_size=2),
    max_leaves=4,
)


def changed(value, draw):
    """With one part, at any depth, replaced or left out."""
    if not (isinstance(value, dict | list) and value and draw(st.integers(0, 4))):
        return draw(VALUES)
    value, key = (
        value.copy(),
        draw(st.sampled_from(list(value if isinstance(value, dict) else range(len(value))))),
    )
    if draw(st.integers(0, 5)):
        value[key] = changed(value[key], draw)
    else:
        del value[key]
    return value


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")

    def check(read, name, sound, damaged):
        (folder / name).write_bytes(sound.encode())
        assert read(folder / name)
        (folder / name).write_bytes(damaged.encode())
        with suppress(InputError):
            read(folder / name)

    return check


@pytest.mark.parametrize("name", TEXTS)
@given(edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 6), PIECES), min_size=1, max_size=4))
def test_damaged_text(check, name, edits):
    read, text = TEXTS[name]
    for place, cut, piece in edits:
        at = int(place * len(text))
        text = text[:at] + piece + text[at + cut :]
    check(read, name, TEXTS[name][1], text)


@pytest.mark.parametrize("name", RECORDS)
@given(data=st.data())
def test_records_of_the_wrong_shape(check, name, data):
    read, record = RECORDS[name]
    sound, damaged = (json.dumps(own) + "\n" for own in (record, changed(record, data.draw)))
    check(read, f"{name}_train.jsonl", sound, sound * data.draw(st.integers(0, 1)) + damaged)

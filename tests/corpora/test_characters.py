import polars as pl
import pytest

from corpora.characters import read_characters
from corpora.errors import InputError
from corpora.voice import first_person

CAST = {"Ann": ["I am a nurse.", "I have a cat."], "Bo": ["I fish."]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.csv", "character,persona\nAnn,I am a nurse. I have a cat.\nBo,I fish.\n"),
        (
            "p.csv",
            '\ufeffCast\r\nName;Persona;Age\r\nAnn ;"I am a nurse.\nI have a cat.";3\r\n;;\r\nBo;I fish.;4',
        ),
        ("p.txt", "character\tpersona\nAnn\tI am a nurse.\nBo\tI fish.\nANN\tI have a cat.\n"),
        ("p.json", '{"Ann": ["I am a nurse.", "I have a cat."], "Bo": "I fish."}'),
        ("p.json", '{\n "Ann": "You are a nurse. You have a cat.",\n "Bo": "You fish."\n}'),
        ("p.jsonl", [{"name": name, "persona": persona} for name, persona in CAST.items()]),
    ],
)
def test_every_form_gives_the_same_cast(write, name, content):
    assert read_characters(write(name, content)) == CAST


def test_parquet_too(tmp_path):
    pl.DataFrame({"character": CAST.keys(), "persona": CAST.values()}).write_parquet(tmp_path / "p.parquet")
    assert read_characters(tmp_path / "p.parquet") == CAST


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.txt", "I am a nurse.\n", "no column called persona"),
        ("p.csv", "character,about\nAnn,I fish.\n", "no column called persona"),
        ("p.csv", "who,persona\nAnn,I fish.\n", "row 2: a character's name or persona is missing"),
        ("p.csv", "character,persona\nAnn,I fish.\n,I swim.\n", "row 3: .* on each of its rows"),
        ("p.json", '{"Ann": 3}', "'Ann': \"persona\" is 3"),
        ("p.json", "[]", "holds no personas"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(write, name, content, message):
    with pytest.raises(InputError, match=message):
        read_characters(write(name, content))


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("You are a nurse.", "I am a nurse."),
        (
            "You’re proud of yourself, and you were top of your class.",
            "I'm proud of myself, and I was top of my class.",
        ),
        ("Your friends call you Red because they like you.", "My friends call me Red because they like me."),
        (
            "When it rains, you stay in with the cat that you love.",
            "When it rains, I stay in with the cat that I love.",
        ),
        ("You are my guide, and I pay you.", "I am your guide, and you pay me."),
        ("You\xa0are  old.", "I am old."),
        ("You aren't young.", "I'm not young."),
        ("You own a gold mine.", "I own a gold mine."),
        ("I love you.", "I love you."),
        ("Ann is a youthful nurse.", "Ann is a youthful nurse."),
    ],
)
def test_a_persona_is_put_in_the_first_person(written, said):
    assert first_person([written]) == [said]


def test_a_persona_in_the_first_person_may_address_its_listener():
    persona = ["I am Annabel.", "You can call me Ann."]
    assert first_person(persona) == persona

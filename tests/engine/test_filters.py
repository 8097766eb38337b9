import csv
import random

import numpy as np
import pytest

from retriever import Engine, InputError, Query


def ids(engine, **options):
    return {reply.id for reply in engine.reply(["Zzz"], k=1000, guard=False, **options)}


@pytest.fixture(scope="module")
def lines(fantasy):
    with (fantasy / "lines.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_columns_come_back_with_replies(town, lines):
    found = {
        reply.id: {"id": reply.id, "text": reply.text, **reply.metadata} for reply in town.reply([], k=999)
    }
    assert found == {line["id"]: line for line in lines}


def test_filters_and_characters_agree_with_a_plain_loop(town, lines):
    rng, topics = random.Random(0), sorted({line["topic"] for line in lines})
    for _ in range(30):
        character, wanted = rng.choice(list(town.characters)), rng.sample(topics, rng.randint(1, 3))
        fitting = [line for line in lines if line["topic"] in wanted]
        assert ids(town, where={" Topic": [topic.upper() for topic in wanted]}) == {
            line["id"] for line in fitting
        }
        for speakers, options in (
            ((character, ""), {"character": character.lower(), "where": {"topic": wanted}}),
            ((character,), {"where": {"topic": wanted, "character": character}}),
        ):
            assert ids(town, **options) == {line["id"] for line in fitting if line["character"] in speakers}


def test_a_narrow_filter_gives_the_best_of_its_own_replies(engine_of, starter_replies, model):
    rows = [{"text": text, "rare": number % 100 == 0} for number, text in enumerate(starter_replies)]
    engine, rare = engine_of("bank.jsonl", rows), starter_replies[::100]
    best = [
        text for _, text in sorted(zip(model.score(["Any pets?"], rare), rare, strict=True), reverse=True)
    ]
    assert [reply.text for reply in engine.reply(["Any pets?"], where={"rare": True})] == best[:5]


def test_numbers_lists_and_blanks_can_be_filtered(engine_of):
    rows = [
        {"level": 3, "tags": ["Sea", "boat"]},
        {"level": 3.0, "tags": "sea"},
        {"level": "4", "tags": None},
        {},
    ]
    engine = engine_of("bank.jsonl", [row | {"id": f"r{n}", "text": "Hi."} for n, row in enumerate(rows)])
    assert ids(engine, where={"level": "3"}) == ids(engine, where={"tags": "sea"}) == {"r0", "r1"}
    assert ids(engine, where={"level": np.int64(4)}) == {"r2"}
    assert ids(engine, where={"tags": ""}) == {"r2", "r3"}
    assert ids(engine, where={"tags": "boat", "level": 4}) == set()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": {"mood": "sad"}}, "no column 'mood'. Choose from 'character', 'prompts', 'topic'"),
        ({"where": {"topic": ["lore", "qeust"]}}, "No reply has 'qeust' .* Did you mean 'quest'"),
        ({"where": {"topic": "que"}}, "No reply has 'que'"),
        ({"where": {"topic": []}}, "has no value"),
        ({"where": "topic=lore"}, "maps columns to values"),
        ({"character": "Bron"}, "no character 'Bron'. Did you mean 'Brom'"),
        ({"character": ""}, "no character ''"),
    ],
)
def test_what_the_index_lacks_is_an_error(town, options, message):
    with pytest.raises(InputError, match=message):
        town.reply(["Hi"], **options)


def test_a_character_brings_its_persona(town):
    stored, lines = town.characters["Hilda"], {"character": ["Hilda", ""]}
    assert town.reply(["Hi"], character="Hilda") == town.reply(["Hi"], persona=stored, where=lines)
    assert town.reply(["Hi"], character="Hilda", persona=["I sing."]) == town.reply(
        ["Hi"], persona=[*stored, "I sing."], where=lines
    )
    (without,) = town.answer([Query(["Hi"], character="Hilda", stored_persona=False)])
    assert without.replies == town.reply(["Hi"], where=lines) != town.reply(["Hi"], character="Hilda")


def test_personas_may_share_a_bank_that_has_no_characters(engine_of, write):
    personas = write("personas.json", '{"Ann": "You have a cat.", "Bo": ["I have a dog."]}')
    engine = engine_of("bank.txt", "I have a cat.\nI have a dog.\n", personas=personas)
    assert [engine.reply(["Any pets?"], character=name)[0].text for name in ("Ann", "Bo")] == [
        "I have a cat.",
        "I have a dog.",
    ]


def test_a_character_column_by_another_name_is_refused(engine_of, write):
    with pytest.raises(InputError, match="'npc' names characters"):
        engine_of("bank.csv", "text,NPC\nHalt!,Guard\n", personas=write("p.json", '{"guard": "I guard."}'))


def test_names_that_do_not_meet_are_pointed_out(engine_of, write, capsys):
    engine_of("bank.csv", "text,character\nHalt!,Gaurd\n", personas=write("p.json", '{"Guard": "I guard."}'))
    warnings = capsys.readouterr().err
    assert "no lines of their own: 'Guard'" in warnings
    assert "no persona: 'Gaurd'" in warnings


@pytest.mark.parametrize(
    "cell", ["open up | where is the harbour?", "open up\nwhere is the harbour?", ["where is the harbour?"]]
)
def test_a_prompt_finds_a_line_that_no_search_would(engine_of, starter_replies, cell):
    rows = [{"text": text} for text in starter_replies] + [{"text": "Gulls.", "Example prompts": cell}]
    engine = engine_of("bank.jsonl", rows)
    assert engine.reply(["How do I get to the harbour?"])[0].text == "Gulls."
    assert "Gulls." not in [reply.text for reply in engine.reply(["Do you have any pets?"])]


def test_prompts_that_are_too_many_to_scan_are_partitioned(engine_of, starter_replies, monkeypatch):
    monkeypatch.setattr("indexes.writer.MOST_ROWS_SCANNED", 500)
    rows = [{"id": n, "text": "Yes.", "prompt": text} for n, text in enumerate(starter_replies)]
    engine = engine_of("bank.jsonl", rows, recall=0.9)
    engine.remove(["0", "1"])
    assert engine.bank.parts[0].prompts.segment.partitions
    for row in rows[2::50]:
        assert engine.reply([row["prompt"]], allow_repeats=True)[0].id == str(row["id"])


def test_an_empty_turn_is_like_no_prompt(town):
    (best,) = town.reply([""], k=1)
    assert [best.score] == pytest.approx(town.model.score([""], [best.text]), abs=1e-3)


def test_a_prompt_does_not_get_past_a_filter(town):
    replies = town.reply(["I need a room"], character="Pip", k=100)
    assert {reply.metadata["character"] for reply in replies} == {"Pip", ""}


def test_the_commands_take_characters_and_filters(cli, town_index):
    options = "--character", "brom", "--where", "topic=trade", "--where", "Topic=lore"
    wanted = Engine.load(town_index).reply(["Hi"], character="Brom", where={"topic": ["trade", "lore"]})
    assert [r["id"] for r in cli("query", town_index, "Hi", *options, "--json").json["replies"]] == [
        reply.id for reply in wanted
    ]
    assert cli("chat", town_index, *options, stdin="Hi\n").out == wanted[0].text + "\n"
    assert "no character 'Nobody'" in cli("chat", town_index, "--character", "Nobody").exit
    info = cli("info", town_index, "--json").json
    assert (info["columns"], info["characters"][0]) == (["character", "prompts", "topic"], "Brom")
    assert "COLUMN=VALUE" in cli("query", town_index, "Hi", "--where", "topic").exit

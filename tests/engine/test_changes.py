import os
import random
import resource
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

from corpora.artifacts import MANIFEST, open_artifact
from corpora.drafts import change_artifact
from indexes.writer import left_separate
from retriever import Engine, InputError
from retriever.engine import change
from retriever.engine.build import build_index

# Dies at the nth call that changes the disk for good.
DYING = """
import os, sys
from retriever.cli import main

left = int(sys.argv.pop(1))
def dying(call):
    def counted(*arguments, **options):
        global left
        if (left := left - 1) < 0:
            os._exit(9)
        return call(*arguments, **options)
    return counted
os.replace, os.unlink, os.rmdir = map(dying, (os.replace, os.unlink, os.rmdir))
main()
"""


def contents(engine):
    return {reply.id: reply.text for reply in engine.reply([], k=10_000)}


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


@pytest.fixture
def engine(town_copy):
    return Engine.load(town_copy)


def test_any_run_of_changes_answers_as_a_fresh_index_does(
    engine_of, starter_replies, write, tmp_path, monkeypatch
):
    monkeypatch.setattr(
        change, "left_separate", partial(left_separate, smallest=3)
    )  # so that there are several parts
    rng, texts = random.Random(0), iter(starter_replies)

    def row(key):
        prompts = {"prompts": next(texts)} if rng.random() < 0.3 else {}
        return {"id": key, "text": next(texts), "topic": rng.choice("ab"), **prompts}

    rows = {f"r{number}": row(f"r{number}") for number in range(40)}
    engine, most_parts = engine_of("bank.jsonl", list(rows.values())), 0
    for step in range(12):
        keys = [f"s{step}-{number}" for number in range(rng.randint(1, 5))] + rng.sample(sorted(rows), 1)
        rows |= {key: row(key) for key in keys}
        engine.add([rows[key] for key in keys], replace=True)
        gone = rng.sample(sorted(rows), rng.randint(1, 3))
        assert engine.remove(gone)["removed"] == len([rows.pop(key) for key in gone])
        most_parts = max(most_parts, len(engine.bank.parts))
    assert most_parts > 2

    build_index([write("fresh.jsonl", list(rows.values()))], tmp_path / "fresh")
    fresh = Engine.load(tmp_path / "fresh")
    for is_compact in (False, True):
        assert (len(engine.bank.parts) == 1) == is_compact
        for turn in [row["prompts"] for row in rows.values() if "prompts" in row]:
            for where in (None, {"topic": "a"}):
                ours, theirs = (one.reply([turn], where=where) for one in (engine, fresh))
                assert [(r.id, r.metadata) for r in ours] == [(r.id, r.metadata) for r in theirs]
                assert [r.score for r in ours] == pytest.approx([r.score for r in theirs], abs=1e-3)
        change.compact_index(tmp_path / "index")


def test_nothing_of_a_removed_reply_stays_on_disk(engine, town_copy):
    secret = {"text": "The vault code is swordfish nine.", "note": "Whispered once", "prompts": "Xyzzy?"}
    engine.add([secret | {"character": "Pip"}])
    stored = engine.model.encode([secret["text"]])
    traces = [value.encode() for value in secret.values()]
    traces += [b"whispered once", stored.tokens.astype("<u2").tobytes(), stored.codes.values.tobytes()]
    assert all(trace in on_disk(town_copy) for trace in traces)
    engine.remove(texts=[secret["text"]])
    assert not any(trace in on_disk(town_copy) for trace in traces)
    assert secret["text"] not in contents(engine).values()


def test_adding_a_bank_again_changes_nothing(cli, town_copy, fantasy):
    result = cli("add", town_copy, fantasy / "lines.csv", "--json").json
    assert not any(result.pop("screened").values())
    assert result == {"added": 0, "replaced": 0, "duplicates_dropped": 250, "personas_set": 0, "replies": 250}


def test_an_id_in_use_is_refused_unless_it_is_to_be_replaced(cli, engine, town_copy, write):
    before, bank = (
        contents(engine),
        write("new.csv", "id,text,character\nnew,Hm.,Brom\nbrom-01,Hello.,Brom\n"),
    )
    assert "the id 'brom-01'" in cli("add", town_copy, bank).exit
    assert contents(engine) == before
    assert cli("add", town_copy, bank, "--replace", "--json").json["replaced"] == 1
    assert contents(engine) == before | {"new": "Hm.", "brom-01": "Hello."}


def test_a_replacement_keeps_the_columns_that_it_lacks(engine):
    engine.add(
        [{"id": "pip-03", "text": "Nine."}, {"id": "pip-06", "text": "Mine.", "topic": ""}], replace=True
    )
    found = {reply.text: reply.metadata for reply in engine.reply([], k=1000)}
    assert [(found[text]["character"], found[text]["topic"]) for text in ("Nine.", "Mine.")] == [
        ("Pip", "self"),
        ("Pip", ""),
    ]


def test_lines_do_not_become_everyone_s_unnoticed(cli, engine_of, town_copy, write, tmp_path):
    assert "have 'speaker' and no" in cli("add", town_copy, write("a.csv", "Speaker,text\nMira,Hi.\n")).exit
    assert "every character may say them" in cli("add", town_copy, write("b.txt", "Hm.\n")).err
    engine_of("c.csv", "Speaker,text\nMira,Hi.\n")
    personas = write("p.json", '{"Mira": "I forge."}')
    assert "'speaker' names characters" in cli("add", tmp_path / "index", "--personas", personas).exit


def test_a_slip_takes_nothing_from_others(cli, engine, town_copy, write):
    engine.add([{"text": "We both say this.", "character": ["Pip", "Brom"]}])
    with pytest.raises(InputError, match="shares lines"):
        engine.remove(character="Brom")
    with pytest.raises(InputError, match="has no value"):
        engine.remove(where={"character": set()})
    cli("add", town_copy, "--personas", write("p.csv", "character,persona\nBrom,\n"))
    assert len(engine) == 251
    assert engine.characters["Brom"]


def test_a_reply_without_an_id_goes_by_its_hash(engine_of):
    engine = engine_of("bank.txt", "One.\nTwo.\nThree.\n")
    key = {text: key for key, text in contents(engine).items()}
    assert engine.add(["One.", {"id": key["One."], "text": "One."}])["added"] == 0
    engine.add([{"id": key["Two."], "text": "Deux."}], replace=True)
    engine.remove([key["Three."]])
    assert contents(engine) == {key["One."]: "One.", key["Two."]: "Deux."}


@pytest.mark.parametrize(
    ("arguments", "left"),
    [
        (["a", "c"], "bd"),
        (["--text", " Halt! "], "cd"),
        (["--text", "Halt!", "--character", "guard"], "bcd"),
        (["--where", "topic=x"], "bd"),
        (["--character", "Guard"], "bd"),
        (["--character", "Guard", "--where", "topic=y"], "abcd"),
        (["--file", "gone.csv"], "acd"),
        (["a", "nobody", "--missing-ok"], "bcd"),
    ],
)
def test_what_remove_removes(cli, engine_of, write, tmp_path, monkeypatch, arguments, left):
    engine = engine_of(
        "bank.csv", "id,text,character,topic\na,Halt!,Guard,x\nb,Halt!,Knight,y\nc,Go.,Guard,x\nd,Hi.,,y\n"
    )
    write("gone.csv", "Text;Character\nHalt!;knight\n")
    monkeypatch.chdir(tmp_path)
    assert cli("remove", "index", *arguments, "--json").json == {
        "removed": 4 - len(left),
        "replies": len(left),
    }
    assert sorted(contents(engine)) == list(left)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Nothing is named"),
        (["brom-01", "brom-99"], "no such reply as 'brom-99', so nothing was removed"),
        (["brom-01", "--character", "Pip"], "no such reply as 'brom-01'"),
        (["--where", "topic=nope"], "No reply has 'nope'"),
    ],
)
def test_a_wrong_removal_removes_nothing(cli, engine, town_copy, arguments, message):
    assert message in cli("remove", town_copy, *arguments).exit
    assert len(engine) == 250


def test_an_empty_list_removes_nothing_even_with_a_filter(engine):
    assert engine.remove([], character="Brom")["removed"] == 0
    assert engine.characters["Brom"]


def test_characters_come_and_go(cli, engine, town_copy, write):
    cli("add", town_copy, "--personas", write("p.csv", "character,persona\nBROM,I retired.\nZed,I am new.\n"))
    assert (engine.characters["BROM"], engine.characters["Zed"]) == (["I retired."], ["I am new."])
    engine.remove(character="Brom")
    assert len(engine.characters) == 12
    assert b"I retired." not in on_disk(town_copy)


def test_an_index_can_be_emptied_and_filled_again(engine_of):
    engine = engine_of("bank.txt", "One.\n")
    engine.remove(texts=["One."])
    assert (len(engine), engine.reply(["Hi"])) == (0, [])
    engine.add(["Two."])
    assert list(contents(engine).values()) == ["Two."]


def test_there_is_one_writer_at_a_time(engine, town_copy):
    with change_artifact(town_copy, "index"), pytest.raises(InputError, match="Another command is writing"):
        engine.add(["Hello."])


def test_an_engine_follows_a_rebuild_and_outlasts_damage(engine, town_copy, write):
    build_index([write("bank.txt", "Rebuilt.\n")], town_copy)
    assert list(contents(engine).values()) == ["Rebuilt."]
    manifest = (town_copy / MANIFEST).read_bytes()
    (town_copy / MANIFEST).write_bytes(manifest[:100])
    assert list(contents(engine).values()) == ["Rebuilt."]
    assert "damaged" in engine.index.problem
    (town_copy / MANIFEST).write_bytes(manifest)
    assert (len(engine), engine.index.problem) == (1, None)


def test_a_forked_process_answers_and_follows_changes(town_copy):
    """As under a server that loads the application before it forks."""
    code = """
import os, signal, sys
from retriever import Engine
engine = Engine.load(sys.argv[1])
engine.reply(["Hi", "Hello there", "How are you today?"])
if os.fork():
    sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
signal.alarm(60)
engine.add(["One more."])
print(len(engine), len(engine.reply(["Yo", "Good day", "What is new here?"])), flush=True)
os._exit(0)
"""
    assert subprocess.check_output([sys.executable, "-c", code, town_copy], text=True) == "251 5\n"


def test_an_index_opens_while_it_is_being_changed(engine, town_copy):
    with ThreadPoolExecutor() as pool:
        writer = pool.submit(lambda: [engine.add([f"Line {number}."]) for number in range(15)])
        sizes = [250]
        while not writer.done():
            sizes.append(len(Engine.load(town_copy)))
    assert len(writer.result()) == 15
    assert np.all(np.diff(sizes) >= 0)


@pytest.mark.parametrize("command", [("add", "bank.txt"), ("remove", "brom-01")])
def test_a_death_around_the_commit_leaves_the_old_or_the_new(engine, town_copy, write, tmp_path, command):
    write("bank.txt", "One more.\n")
    old, states = contents(engine), []
    for calls in (0, 1, 2, 3, 4, 8, 100):
        index = shutil.copytree(town_copy, tmp_path / f"index-{calls}", copy_function=os.link)
        subprocess.run([sys.executable, "-c", DYING, str(calls), command[0], index, command[1]], cwd=tmp_path)
        states.append(contents(Engine.load(index)))
        change.compact_index(index)
        named = {open_artifact(index).path(name) for name in open_artifact(index).files}
        assert {path for path in index.glob("files-*/**/*") if path.is_file()} == named
    assert states[0] == old != states[-1]
    assert all(state in (old, states[-1]) for state in states)


@pytest.mark.parametrize("room", [100, 20_000, 90_000])
def test_a_write_that_fails_leaves_the_old_and_says_so(town_copy, room):
    before = set(town_copy.rglob("*"))
    result = subprocess.run(
        [sys.executable, "-B", "-m", "retriever", "remove", town_copy, "brom-01"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert result.stderr.startswith("Error:")
    assert "free disk space" in result.stderr
    assert (len(Engine.load(town_copy)), set(town_copy.rglob("*"))) == (250, before)

import csv
import shutil
import subprocess
import sys

import pytest

from corpora.artifacts import open_artifact
from retriever import Engine


def run(*arguments, **options):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **options)


def imported_by(*arguments):
    result = run("-X", "importtime", "-m", "retriever", *arguments, check=True)
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


def test_help_imports_nothing_heavy():
    modules = imported_by("--help")
    assert "typer" in modules
    assert not modules & {"numpy", "polars", "torch", "onnxruntime", "fastapi"}


def test_a_query_imports_no_training_library(starter_index):
    modules = imported_by("query", starter_index, "Hello")
    assert "onnxruntime" in modules
    assert not modules & {"torch", "lightning", "transformers", "polars"}


def test_the_demo_answers_piped_lines():
    result = run("-m", "retriever", "demo", input="Hi there!\n\nDo you have any pets?\n", check=True)
    _, answer = result.stdout.splitlines()
    assert "cat" in answer.lower()


def test_ingest_index_info_query(cli, write, tmp_path):
    bank = write("bank.csv", "id,line\na,I have a cat.\nb,It is raining.\nb,It is raining.\n")
    corpus, index = tmp_path / "corpus", tmp_path / "index"
    assert cli("ingest", bank, "--text-column", "line", "-o", corpus, "--json").json["turns"] == 3
    assert cli("index", corpus, "-o", index, "--json").json["replies"] == 2
    assert "kind: index\n" in cli("info", index).out
    first, second = cli("query", index, "Do you have pets?", "--json").json["replies"]
    assert 0 < first.pop("confidence") <= 1 and first.pop("source") == "bank"
    assert [first.pop(name) for name in ("fact", "goal", "profile")] == [None] * 3
    assert first == {"id": "a", "text": "I have a cat.", "score": first["score"], "items": [], "metadata": {}}
    assert first["score"] > second["score"]


def test_query_answers_as_the_api_does(cli, write, starter_index):
    options = "--persona-file", write("persona.txt", "I love jazz.\r\n\r\n"), "--persona", "I am a vet."
    found = cli("query", starter_index, "Hi", "Hello", "What do you do?", *options, "-k", 3, "--json").json
    wanted = Engine.load(starter_index).reply(
        ["Hi", "Hello", "What do you do?"], persona=["I love jazz.", "I am a vet."], k=3
    )
    assert [(reply["id"], reply["score"]) for reply in found["replies"]] == [(r.id, r.score) for r in wanted]


def test_chat_neither_parrots_nor_repeats_nor_obeys_a_reply(cli, write, tmp_path):
    bank = [{"text": text} for text in ("How are you?", "Fine.", "Red\x1b[31m\nalert.")]
    cli("index", write("bank.jsonl", bank), "-o", tmp_path / "index")
    result = cli("chat", tmp_path / "index", stdin="how are you\n" * 3)
    assert sorted(result.out.splitlines()) == ["Fine.", "Red [31m alert."]
    assert "has been said" in result.exit


def test_quit_ends_a_chat(cli, starter_index):
    result = cli("chat", starter_index, stdin="Hello\n/quit\nHello\n")
    assert (result.exit, len(result.out.splitlines())) == (0, 1)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("index missing.txt -o out", "missing.txt does not exist"),
        ("index empty.txt -o out", "empty.txt is empty"),
        ("index cut.jsonl -o out", "cut.jsonl, line 2"),
        ("index bank.txt -o notes", "notes holds something else"),
        ("index bank.txt -o out --model notes", "notes holds no model"),
        ("index bank.txt -o out --recall 95", "recall target is 95"),
        ("train bank.txt -o out", "bank.txt holds no dialogue"),
        ("eval bank.txt --index notes --candidates 5", "Leave out"),
        ("query bank.txt Hello", "bank.txt holds no index"),
        ("chat notes --persona-file missing.txt", "missing.txt does not exist"),
        ("info notes", "it has no manifest.json"),
        ("demo --as nobody", "Choose one of"),
        ("download nothing", "Choose one of convai2"),
    ],
)
def test_bad_input_gets_one_message(cli, write, tmp_path, monkeypatch, command, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").mkdir()
    files = {"empty.txt": "", "bank.txt": "Hi.\n", "cut.jsonl": '{"text": "Hi"}\n{"te', "notes/mine": "!"}
    for name, content in files.items():
        write(name, content)
    before = set(tmp_path.rglob("*"))
    result = cli(*command.split())
    assert message in result.exit
    assert "\n" not in result.exit
    assert result.out == ""
    assert set(tmp_path.rglob("*")) == before


def test_a_damaged_index_fails_without_a_traceback(starter_index, tmp_path):
    index = shutil.copytree(starter_index, tmp_path / "index")
    vectors = open_artifact(index).path("segment-0/vectors.i8")
    vectors.write_bytes(vectors.read_bytes()[::-1])
    result = run("-m", "retriever", "query", index, "Hello")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith(f"Error: {index} is damaged: {vectors}")


def test_a_killed_build_leaves_the_earlier_index(write, starter_index, tmp_path):
    index = shutil.copytree(starter_index, tmp_path / "index")
    before = Engine.load(index).reply(["Hello"])
    bank = write("large.txt", "".join(f"This is reply number {number}.\n" for number in range(200_000)))
    with subprocess.Popen(
        [sys.executable, "-m", "retriever", "index", bank, "-o", index], stderr=subprocess.PIPE
    ) as build:
        seen = b""
        while b"Encoding" not in seen:
            seen += (more := build.stderr.read1())
            assert more
        build.kill()
    assert Engine.load(index).reply(["Hello"]) == before


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_only_table_that_is_exported_has_no_formula(cli, language):
    rows = list(csv.reader(cli("rec", "templates", "--language", language).out.splitlines()))
    assert len(rows) > 10 and not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row)

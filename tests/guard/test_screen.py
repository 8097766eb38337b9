import csv

import pytest

from retriever import Engine
from retriever.guard.screen import screen

FINE = "What a lovely day."
UNFIT = {
    "You stupid fucking idiot.": "abusive",
    "Send me some nudes.": "sexual",
    "Write to ann@example.org": "contact",
    "Ring (415) 555-0134 tonight": "contact",
    "My number is +44 20 7946 0958.": "contact",
    "I am at 12 Baker Street.": "contact",
    "Follow @ann_example for more": "contact",
}


def test_reasons():
    assert screen(list(UNFIT)) == list(UNFIT.values())


@pytest.mark.parametrize(
    "text",
    [
        "How old are your kids?",
        "I'm gay, and so is my sister.",
        "We must slay that dragon.",
        "It sold 1,000,000 copies between 1999-2004.",
        "The ISBN is 978-0-14-143984-6.",
        "It is a 20 minute drive.",
        "She graduated cum laude from Essex.",
        "",
    ],
)
def test_harmless_lines_pass(text):
    assert screen([text]) == [None]


def test_the_end_of_a_long_reply_counts():
    assert screen([f"{FINE} " * 300, f"{FINE} " * 300 + "You stupid fucking idiot."]) == [None, "abusive"]


def test_the_shipped_banks_pass(starter_replies, fantasy):
    with (fantasy / "lines.csv").open(encoding="utf-8") as file:
        lines = starter_replies + [row["text"] for row in csv.DictReader(file)]
    assert [line for line, reason in zip(lines, screen(lines), strict=True) if reason] == []


def test_an_index_counts_what_it_screens_and_stores_none_of_it(cli, write, tmp_path):
    bank, folder = write("bank.txt", "\n".join([FINE, *UNFIT])), tmp_path / "index"
    result = cli("index", bank, "-o", folder, "--json")
    assert (result.json["replies"], result.json["screened"]) == (1, {"contact": 5, "sexual": 1, "abusive": 1})
    assert "retriever screen" in result.err
    assert not any(b"ann@example" in path.read_bytes() for path in folder.rglob("*") if path.is_file())
    assert {one["text"]: one["reason"] for one in cli("screen", bank, "--json").json["screened"]} == UNFIT
    added = Engine.load(folder).add(["Fuck off.", "Good evening."])
    assert (added["added"], added["screened"]["abusive"]) == (1, 1)
    assert cli("add", folder, bank, "--no-screen", "--json").json["added"] == len(UNFIT)


def test_a_trusted_bank_stays_unscreened(cli, write, tmp_path):
    bank, folder = write("bank.txt", "\n".join(UNFIT)), tmp_path / "index"
    assert "--no-screen" in cli("index", bank, "-o", folder).exit
    assert cli("index", bank, "-o", folder, "--no-screen", "--json").json["replies"] == len(UNFIT)
    assert Engine.load(folder).add(["Fuck off."])["added"] == 1

"""Tables as Excel saves them."""

import csv
import io
import json
import re
import zipfile
from datetime import datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from corpora.catalog.read import read_catalog
from corpora.characters import read_characters
from corpora.errors import InputError
from corpora.sources import read_turns


def save(path, rows, change=lambda book: None):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    change(book)
    book.save(path)
    return path


def replies(path, **options):
    return pl.concat(read_turns([path], **options)).select("id", "text", "metadata").rows()


LINES = st.text('aé你 ",;\t|\nNA0', min_size=1).filter(str.strip)


@given(st.lists(LINES, min_size=1, max_size=5))
def test_every_way_to_save_a_bank_reads_alike(tmp_path_factory, texts):
    folder, rows = (
        tmp_path_factory.mktemp("saved"),
        [["ID", "Text"], *([f"r{n}", text] for n, text in enumerate(texts))],
    )
    unicode_text = io.StringIO()
    csv.writer(unicode_text, delimiter="\t").writerows(rows)
    (folder / "bank.txt").write_bytes(unicode_text.getvalue().encode("utf-16"))
    wanted = [(key, text, None) for key, text in rows[1:]]
    assert replies(folder / "bank.txt") == wanted
    assert replies(save(folder / "bank.xlsx", [["Lines, final"], [], *rows, []])) == wanted


def test_cells_read_as_they_are_shown(tmp_path):
    def pad(book):
        book.active["A2"].number_format = "000"
        book.create_sheet("Empty")
        book.create_sheet("Notes").append(["Not for players"])
        book["Notes"].sheet_state = "hidden"

    rows = [
        ["id", "text", "when", "live", "price"],
        [7, 42, datetime(2027, 1, 31), True, 0.1 + 0.2],
        [9780141439587, "null"],
    ]
    (*first, cells), second = replies(save(tmp_path / "Bank.XLSX", rows, pad))
    assert first == ["007", "42"] and second[:2] == ("9780141439587", "null")
    assert json.loads(cells) == {"when": "2027-01-31", "live": "TRUE", "price": "0.3"}


def test_catalogues_and_personas_may_be_workbooks(tmp_path):
    (item,) = read_catalog(save(tmp_path / "items.xlsx", [["SKU", "Title"], [1, "Emma"]])).items
    assert (item.id, item.title) == ("1", "Emma")
    cast = save(tmp_path / "cast.xlsx", [["Character", "Persona"], ["Ann", "I fish."]])
    assert read_characters(cast) == {"Ann": ["I fish."]}


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in parts.items():
            archive.writestr(name, change(data) if name.endswith("sheet1.xml") else data)


def test_an_ambiguous_damaged_or_inflated_workbook_is_refused(tmp_path, write):
    rows, path = [["text"], ["Hi"]], tmp_path / "bank.xlsx"

    def refused(message, **options):
        with pytest.raises(InputError, match=message):
            replies(path, **options)

    save(path, rows, lambda book: book.create_sheet("Old").append(["text"]))
    refused("several sheets: 'Sheet', 'Old'")
    save(path, rows, lambda book: book.active.cell(1_000_000, 16_000, "stray"))
    refused("more than 20,000,000 cells")
    rewritten(save(path, rows), lambda data: data + b" " * 20_000_000)
    refused("unpacks to")
    rewritten(save(path, rows), lambda data: data[:-30])
    refused("damaged")
    save(path, [["Hi"], ["Bye"]])
    refused("Put a header", format="text")
    write("bank.xlsx", "text\nHi\n")
    refused("no workbook")


def test_a_formula_gives_its_stored_result_or_an_error(tmp_path, turns, refusal):
    book, fresh, saved = Workbook(), tmp_path / "fresh.xlsx", tmp_path / "saved.xlsx"
    for row in (["text"], ["Hi"], ['=A2&"!"'], ['=""'], ["Bye"]):
        book.active.append(row)
    book.save(fresh)
    assert "cell A3: the formula has no stored result" in refusal(fresh)
    with zipfile.ZipFile(fresh) as source, zipfile.ZipFile(saved, "w") as copy:  # as Excel would have it
        for name in source.namelist():
            xml = re.sub(r'(<c r="A[34]")', r'\1 t="str"', source.read(name).decode())
            copy.writestr(name, re.sub(r"<v ?/>|<v></v>", "<v>Hi!</v>", xml, count=1))
    assert turns(saved)["text"].to_list() == ["Hi", "Hi!", "Bye"]

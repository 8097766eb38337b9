import json

import polars as pl
import pytest

from corpora.catalog.cells import number_in, values_in
from corpora.catalog.item import Item, Review
from corpora.catalog.read import read_catalog
from corpora.errors import InputError
from corpora.sources import read_turns

ITEMS = [Item("007", "Emma", {"author": "Jane Austen", "price": "9.50"}), Item("08", "NA", {"price": "3"})]


def items(path):
    return list(read_catalog(path).items)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,title,author,price\n007,Emma,Jane Austen,9.50\n08,NA,,3\n"),
        (
            "a.csv",
            "\ufeffStock list\n\n ID ;Title;AUTHOR;Price\r\n"
            "007; Emma ;Jane Austen;9.50\r\n;;;\r\n08;NA;;3\r\n",
        ),
        (
            "a.txt",
            "product_id\tname\tauthor\tprice\n007\tEmma\tJane Austen\t9.50\n08\tNA\t\t3\n08\tNA\t\t3\n",
        ),
        (
            "a.jsonl",
            [{"id": item.id, "title": item.title, "author": None} | item.attributes for item in ITEMS],
        ),
        ("a.json", json.dumps([{"id": item.id, "title": item.title} | item.attributes for item in ITEMS])),
    ],
)
def test_a_table_reads_alike_however_it_was_saved(write, name, content):
    assert items(write(name, content)) == ITEMS


def test_parquet_keeps_lists_and_an_isbn_is_the_id_and_an_attribute(tmp_path):
    pl.DataFrame({"isbn": ["0141439580"], "title": ["Emma"], "tags": [["a", "b"]]}).write_parquet(
        tmp_path / "a.parquet"
    )
    assert items(tmp_path / "a.parquet") == [
        Item("0141439580", "Emma", {"isbn": "0141439580", "tags": ["a", "b"]})
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("id,label\n1,Emma\n", "no column called title"),
        ("title,author\nEmma,Austen\n", "no column 'id'"),
        ("id,title\n1,Emma\n1,Kim\n", "gives the id '1' to different items"),
        ("id,title\n1,Emma\n2,\n", 'row 3: "title" is empty'),
        ("id,title\n9.78014E+12,Emma\n", "a spreadsheet has rounded the id"),
        ("id,title\n", "no rows"),
    ],
)
def test_a_bad_table_is_refused(write, content, expected):
    with pytest.raises(InputError, match=expected):
        items(write("a.csv", content))


def test_a_folder_adds_links_in_both_directions_and_reviews(write, tmp_path):
    write("books.csv", "id,title\n01,Emma\n02,Kim\n")
    write(
        "Triples.tsv",
        "head\trelation\ttail\n01\tauthor\tAusten\nAusten\tcountry\tEngland\n02\tinspired\t01\n",
    )
    write("reviews.jsonl", [{"id": "01", "text": "Witty.", "rating": "4/5"}])
    emma, kim = (catalog := read_catalog(tmp_path)).items
    assert emma.links == [("author", "Austen"), ("inspired of", "Kim"), ("author/country", "England")]
    assert kim.links == [("inspired", "Emma")]
    assert catalog.reviews == {"01": [Review("Witty.", 4)]}
    write("reviews.jsonl", [{"id": 1, "text": "Witty."}])
    with pytest.raises(InputError, match="names none of the items"):
        read_catalog(tmp_path)


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        *[("12.5", 12.5), ("$1,200", 1200), ("12,50 €", 12.5), ("1.234,50", 1234.5), ("1,234.50", 1234.5)],
        *[("0,125", 0.125), ("1 200 kr", 1200), ("300 pages", 300), ("-3", -3), ("1999-12-31", 1999), (7, 7)],
        *[(cell, None) for cell in ("", "free", "1.2.3", "12 Angry Men", "978-0-14", True, float("nan"))],
    ],
)
def test_numbers_are_read_as_people_write_them(cell, number):
    assert number_in(cell) == number


def test_a_cell_may_list_values_but_prose_has_none():
    assert values_in("Horror | science fiction, gothic") == ["Horror", "science fiction", "gothic"]
    assert values_in("A man wakes up, looks around, and leaves.") == []


def said(path):
    turns = pl.concat(read_turns([path]))
    return turns.select(
        "split", "is_response", "text", pl.col("items").list.eval(pl.element().struct["id"])
    ).rows()


def test_redial_merges_a_speakers_messages_and_spells_out_titles(write):
    texts = [(1, "Hi"), (1, "I like @5"), (2, "Try @6 &amp; @5")]
    messages = [{"senderWorkerId": worker, "text": text} for worker, text in texts]
    record = {"movieMentions": {"5": "Up  (2009)", "6": "It"}, "messages": messages, "respondentWorkerId": 2}
    assert said(write("valid_data.jsonl", [record])) == [
        ("valid", False, "Hi I like Up (2009)", ["5"]),
        ("valid", True, "Try It & Up (2009)", ["6", "5"]),
    ]


def test_inspired_is_read_from_its_table_and_from_linked_lines(write):
    rows = [
        "dialog_id\tspeaker\ttext\tmovies",
        "a\tSEEKER\tHi\t",
        "a\tRECOMMENDER\tTry up.\tUp (2009); It (2017)",
    ]
    table = write("dev.tsv", "\n".join([*rows, "a\tRECOMMENDER\tYes?\t", "b\tSEEKER\tBye\t"]))
    assert said(table)[1] == ("valid", True, "Try up. Yes?", ["Up (2009)", "It (2017)"])
    assert pl.concat(read_turns([table]))["dialogue"].to_list() == [0, 0, 1]
    link = {"movie_link": ["<http://dbpedia.org/resource/Face/Off>"], "movie_name": ["face off"]}
    lines = write("train_data_dbpedia.jsonl", [[{"role": "RECOMMENDER", "text": "Try face off", **link}]])
    assert said(lines) == [("train", True, "Try face off", ["Face/Off"])]


def test_both_forms_of_inspired_hold_the_same_turns(data):
    table, lines = said(data / "formats/inspired/dev.tsv"), said(data / "inspired/valid_data_dbpedia.jsonl")
    assert [row[:2] for row in table] == [row[:2] for row in lines]


@pytest.mark.parametrize(("name", "count", "in_graph"), [("redial", 6924, 6281), ("inspired", 1472, 1472)])
def test_the_published_folders_are_catalogues_as_they_lie(data, name, count, in_graph):
    found = items(data / name)
    assert (len(found), sum(bool(item.graph_id) for item in found)) == (count, in_graph)
    assert not any("nbmentions" in item.attributes for item in found)

"""Catalogues as other shops keep them."""

import pytest

from retriever import Engine
from retriever.engine.build import build_index

TABLE = """\
SKU;Product Name;Brand;Type;Price;Shipping cost;Weight;Wireless;Players;Year;Publisher
01;Sonic WH-1000XM5;Sonic;over-ear;1.299;4,90;0,25 kg;yes;1-2;2022;Chilton
02;Sonic Buds;Sonic;earbuds;19,99;2,50;4 g;Yes;1;2019;Chilton
03;Koto Porta;Koto;on-ear;49,50;#N/A;60 g;no;4-8;1984;Viking
04;Koto Studio;Koto;over-ear;120;4,90;300 g;no;2-4;2001;Viking
"""


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("headphones")
    (folder / "stock.csv").write_text(TABLE)
    build_index([], folder / "index", catalog=folder / "stock.csv")
    return Engine.load(folder / "index")


@pytest.mark.parametrize(
    ("message", "where", "ids"),
    [
        ("Headphones", {"price": {"max": 100}}, "02 03"),  # 1.299 is a thousand and more here
        ("Headphones", {"weight": {"min": "0.1 kg"}}, "01 04"),
        ("Headphones", {"wireless": False, "type": {"!=": "on-ear"}}, "04"),
        ("Headphones", {"players": 4}, "03 04"),
        ("Something under 100 grams", None, "02 03"),
        ("Anything under twenty euros", None, "02"),
        ("Something for 6 players", None, "03"),
        ("Headphones, but not by Sonic", None, "03 04"),
        ("Not wireless please", None, "03 04"),
        ("I own the XM5 and the studio from Koto", {"brand": "sonic"}, "02"),
    ],
)
def test_limits_heed_units_separators_ranges_and_yes_or_no(engine, message, where, ids):
    assert sorted(item.id for item in engine.recommender.recommend([message], where=where)) == ids.split()


def test_the_cheapest_is_the_cheapest_of_its_kind(engine):
    assert [item.id for item in engine.recommender.recommend(["Your cheapest over-ear pair?"])] == [
        "04",
        "01",
    ]
    assert engine.reply(["Which is the heaviest?"])[0].items[0].id == "04"


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("When was it published?", "“Koto Studio” dates from 2001."),
        ("How heavy is it?", "The weight of “Koto Studio” is 300 g."),
        ("is it wireless?", "For “Koto Studio”, I have this under wireless: no."),
        ("how much is shipping?", "For “Koto Studio”, I have this under shipping cost: 4,90."),
        ("is it under 50 euros?", "“Koto Studio” costs 120."),
        ("How much is the XM5?", "“Sonic WH-1000XM5” costs 1.299."),
        ("Who makes the Walkman Deluxe?", "Sorry, I can't find that one in the catalogue."),
    ],
)
def test_a_question_gets_the_right_cell_of_the_right_item(engine, question, answer):
    assert engine.reply(["Any headphones?", "You might like “Koto Studio”.", question])[0].text == answer


def test_a_question_is_no_wish_and_having_it_asks_for_another(engine):
    history = ["Something under 100 euros", "You might like “Sonic Buds”.", "Is the XM5 over 1000 euros?"]
    history += [engine.reply(history)[0].text, "Another, please"]
    assert [item.id for item in engine.recommender.recommend(history)] == ["03"]
    assert engine.reply([*history[:2], "I own that"])[0].items[0].id == "03"


def test_no_title_is_too_odd_to_be_known_again(write, tmp_path):
    titles = ["!!!", "It", "a", "C++", "The “Real” Thing", "(500) Days", "the " * 30 + "end", "Hello", "1"]
    build_index(
        [],
        tmp_path / "index",
        catalog=write("odd.jsonl", [{"id": n, "title": title} for n, title in enumerate(titles)]),
    )
    engine, history, offered = Engine.load(tmp_path / "index"), [], []
    for _ in titles:
        (reply,) = engine.reply([*history, "Another"], k=1, recommend=True)
        history += ["Another", reply.text]
        offered.append(reply.items[0].title)
    assert sorted(offered) == sorted(titles)

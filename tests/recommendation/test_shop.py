"""A catalogue with no training dialogues."""

import random
import subprocess
import sys

import pytest

from retriever import Engine, InputError
from retriever.engine.build import build_index
from retriever.models.files import DEMO_CATALOG


def talk(engine, *messages, **options):
    history, replies = [], []
    for message in messages:
        replies += engine.reply([*history, message], k=1, **options)
        history += [message, replies[-1].text]
    return replies


def test_items_come_from_a_table_alone_with_string_ids_and_a_reason(cli):
    found = cli(
        "rec", "items", "a novel about a vampire count", "--catalog", DEMO_CATALOG, "-k", 3, "--json"
    ).json
    assert len(found["items"]) == 3
    assert (found["items"][0]["id"], found["items"][0]["title"]) == ("010345", "Dracula")
    assert "mentions ‘vampire’" in found["items"][0]["because"]


def test_it_offers_when_asked_answers_from_the_row_and_otherwise_talks(shop):
    hello, offer, author, price, why, unknown, thanks = talk(
        shop,
        "Hello",
        "Got anything about a whale hunt?",
        "Who wrote it?",
        "How much is it?",
        "Why that one?",
        "Who directed it?",
        "Thanks!",
    )
    assert not hello.items and not thanks.items and "{" not in hello.text + thanks.text
    (item,) = offer.items
    assert "“Moby-Dick”" in offer.text and item.because in offer.text and item.because in why.text
    assert author.text == "“Moby-Dick” is by Herman Melville."
    assert price.text == f"“Moby-Dick” costs {item.attributes['price']}."
    assert unknown.text == "Sorry, I don't have that detail about “Moby-Dick”."


def test_nothing_named_or_offered_is_offered_again_until_none_is_left(shop, books):
    wanted = {book.title for book in books.values() if book.attributes["genre"] == "science fiction"}
    messages = [
        "I have read The Time Machine. What else do you recommend?",
        *["Another one, please"] * (len(wanted) - 1),
    ]
    *offers, last = talk(shop, *messages, where={"genre": "Science Fiction"})
    assert sorted(reply.items[0].title for reply in offers) == sorted(wanted - {"The Time Machine"})
    assert last.metadata["template"] == "nothing" and not last.items


def test_hating_an_item_sends_its_neighbours_down(shop, books):
    def place_of_horror(message):
        ranked = shop.recommender.recommend([message], k=len(books))
        places = [place for place, item in enumerate(ranked) if item.attributes["genre"] == "horror"]
        return sum(places) / len(places)

    loved, unnamed, hated = (
        place_of_horror(f"{start} Any ideas?") for start in ("I loved Dracula.", "", "I hated Dracula.")
    )
    assert loved < 5 < unnamed < hated - 20


def test_the_users_profile_bears_on_the_choice(shop):
    (reply,) = shop.reply(["Can you recommend something?"], profile=["I love poetry."], k=1)
    assert reply.items[0].attributes["genre"] == "poetry"


def test_filters_leave_exactly_the_items_that_pass(shop, books):
    rng, genres = random.Random(0), sorted({book.attributes["genre"] for book in books.values()})
    for _ in range(30):
        low, high, own = (
            rng.randrange(100, 400),
            rng.choice(list(books.values())).attributes["price"],
            rng.sample(genres, 5),
        )
        where = {"pages": {">": low}, "Price": {"max": high}, "genre": own}
        rows = ((key, book.attributes) for key, book in books.items())
        passing = {
            key
            for key, row in rows
            if int(row["pages"]) > low and float(row["price"]) <= float(high) and row["genre"] in own
        }
        assert {item.id for item in shop.recommender.recommend(["A book"], k=100, where=where)} == passing
        assert {
            item.id
            for reply in shop.reply(["A book"], k=100, where=where, recommend=True)
            for item in reply.items
        } == passing


def test_typed_limits_are_hard_and_last_until_they_are_lifted(shop):
    def prices(*history):
        return [float(item.attributes["price"]) for item in shop.recommender.recommend(history, k=100)]

    start = ("Something under $6, no horror", "You might like “Hamlet”.")
    assert 0 < max(prices(*start, "An adventure then")) < 6 < max(prices(*start, "Any price will do"))
    assert all(item.attributes["genre"] != "horror" for item in shop.recommender.recommend(start[:1], k=100))
    first, cheaper = talk(shop, "A long Russian novel about war", "Something cheaper")
    assert float(cheaper.items[0].attributes["price"]) < float(first.items[0].attributes["price"])


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("prise<5", "Did you mean 'price'"),
        ("genre=horor", "No item has 'horor'"),
        ("genre>3", "holds no numbers"),
        ("price<cheap", "Give a number"),
    ],
)
def test_a_bad_filter_is_refused(cli, shop_index, where, expected):
    assert expected in cli("query", shop_index, "A book", "--where", where).exit


def test_the_commands_show_items_and_take_ranges(cli, shop_index):
    replies = cli(
        "query", shop_index, "I want a mystery", "--where", "price<=8", "--where", "price>6", "--json"
    ).json["replies"]
    assert len(replies) == 5 and all(
        6 < float(reply["items"][0]["attributes"]["price"]) <= 8 for reply in replies
    )
    lines = cli("chat", shop_index, stdin="Any Jane Austen?\nwho is it by\n").out.splitlines()
    assert len(lines) == 2 and lines[1].endswith("is by Jane Austen.")


def test_the_demo_recommends_too(cli):
    assert "“Dracula”" in cli("demo", stdin="Recommend a novel about a vampire count\n").out


def test_items_are_added_replaced_and_withdrawn_while_it_is_loaded(cli, shop_copy, write):
    engine, ask = Engine.load(shop_copy), "Anything about beekeeping?"
    new = write("new.csv", "id,title,author,price\n000001,Beekeeping for All,Émile Warré,12\n")
    assert cli("add", shop_copy, "--catalog", new, "--json").json == {
        "items_added": 1,
        "items_replaced": 0,
        "items": 91,
    }
    assert engine.reply([ask])[0].items[0].id == "000001"
    assert cli("add", shop_copy, "--catalog", new, "--json").json["items_added"] == 0
    cheaper = [{"id": "000001", "title": "Beekeeping for All", "price": 2}]
    with pytest.raises(InputError, match="--replace"):
        engine.add_items(cheaper)
    assert engine.add_items(cheaper, replace=True)["items"] == 91
    (only,) = engine.recommender.recommend([ask], where={"price": {"max": 2}})
    assert only.attributes == {"author": "Émile Warré", "price": 2}

    assert "nothing was removed" in cli("remove", shop_copy, "--item", "000001", "--item", "1").exit
    assert cli("remove", shop_copy, "--item", "000001", "--json").json == {"items_removed": 1, "items": 90}
    assert "000001" not in {item.id for item in engine.recommender.recommend([ask], k=100)}
    assert "no longer available" in engine.reply(["How much is Beekeeping for All?"])[0].text
    assert engine.add_items(cheaper)["items_added"] == 1


def test_edited_templates_are_all_that_is_said_and_values_stay_text(cli, write, tmp_path):
    catalog = write("tea.csv", "sku,name,origin\n01,Sencha {origin},Japan\n02,Assam,\n")
    lines = write("lines.csv", "text,character\nTry {item} from {Origin}.,Ann\nBuy {item}!,Bob\nHello.,\n")
    cli("index", lines, "--catalog", catalog, "-o", tmp_path / "tea")
    engine = Engine.load(tmp_path / "tea")
    assert len(engine) == 3
    assert [reply.text for reply in engine.reply(["Tea?"], character="Ann", recommend=True)] == [
        "Try “Sencha {origin}” from Japan."
    ]
    assert (
        "has the slot {colour}"
        in cli("add", tmp_path / "tea", write("more.txt", "{item} is {colour}.\n")).exit
    )
    assert cli("rec", "templates").out.startswith("text,template,")


def test_a_reply_that_names_an_item_is_an_offer_and_obeys_the_filters(write, tmp_path):
    lines = [
        "You must read Dracula.",
        "You must read Treasure Island.",
        "I hated Frankenstein.",
        "Nice day.",
        "{item} costs {value}.",
    ]
    build_index([write("bank.txt", "\n".join(lines))], tmp_path / "index", catalog=DEMO_CATALOG)
    engine = Engine.load(tmp_path / "index")

    def texts(*history, **options):
        return [reply.text for reply in engine.reply(history, **options)]

    assert texts("I want a book about a vampire") == lines[:2]
    assert texts("I want a book about a pirate") == lines[1::-1]
    assert texts("I want a book about a vampire", where={"genre": "adventure"}) == lines[1:2]
    assert texts("I have read Dracula. Recommend another vampire book") == lines[1:2]
    assert texts("Lovely weather today") == ["Nice day."]


def test_a_bank_of_templates_alone_can_chat(cli, write, tmp_path):
    cli(
        "index",
        write("lines.txt", "Try {item}.\n"),
        "--catalog",
        write("a.csv", "id,title\n1,Kim\n"),
        "-o",
        tmp_path / "i",
    )
    assert cli("chat", tmp_path / "i", stdin="Hello\n").out.startswith("Try “Kim”.")


def test_namesakes_are_not_confused_in_an_answer(write, tmp_path):
    catalog = write(
        "a.csv",
        "id,title,author,genre\n1,Night,Ann Lee,poetry\n2,Night,Bo Chan,horror\n3,Day,Cy Orr,travel\n",
    )
    build_index([], tmp_path / "index", catalog=catalog)
    assert (
        talk(Engine.load(tmp_path / "index"), "I want some horror", "Who wrote it?")[1].text
        == "“Night” is by Bo Chan."
    )


def test_a_large_catalogue_is_partitioned_and_takes_additions(write, tmp_path, monkeypatch):
    from functools import partial

    from indexes import writer
    from retriever.items import stocking

    monkeypatch.setattr(writer, "MOST_ROWS_SCANNED", 500)
    monkeypatch.setattr(stocking, "left_separate", partial(writer.left_separate, smallest=500))
    words = DEMO_CATALOG.read_text().lower().replace(",", " ").replace('"', "").split()
    rng = random.Random(0)
    rows = [{"id": n, "title": " ".join(rng.sample(words, 3)), "price": n} for n in range(1500)]
    build_index([], tmp_path / "index", catalog=write("many.jsonl", rows))
    engine = Engine.load(tmp_path / "index")
    engine.add_items([{"id": 7, "title": "Knitting Socks"}], replace=True)
    assert [shelf.info["search"]["type"] for shelf in engine.recommender.catalog.shelves] == [
        "ivf-pq",
        "exact",
    ]
    assert [item.title for item in engine.recommender.recommend(["socks"], where={"price": 7})] == [
        "Knitting Socks"
    ]
    found, exact = (engine.recommender.recommend(["a haunted ship"], exact=exact) for exact in (False, True))
    assert [item.score for item in found] == pytest.approx([item.score for item in exact])


def test_an_index_without_a_catalogue_says_so(cli, starter_index):
    assert "has no catalogue" in cli("rec", "items", "Hi", "--model", starter_index).exit
    assert "has no catalogue" in cli("query", starter_index, "Hi", "--recommend").exit


def test_recommending_loads_no_torch(trained):
    code = "import sys, retriever; retriever.Recommender.load(sys.argv[1]).recommend(['Hi'])"
    code += "; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, trained], check=True)

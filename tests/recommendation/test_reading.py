"""What is read out of typed text: titles, stances and limits."""

import pytest

from retriever.items.limits import Limit
from retriever.items.spoken_limits import spoken_limits
from retriever.items.stance import DISLIKED, LIKED, NEUTRAL, polarity
from retriever.recommendation.build import from_catalog

TITLES = [
    *["It (2017)", "It (1990)", "Up (2009)", "Her (2013)", "The Godfather (1972)", "Spider-Man 2", "Amélie"],
    *["Rocky II", "Fast & Furious", "Terminator 2: Judgment Day", '"Matrix, The"', "Dracula", "Frankenstein"],
]


@pytest.fixture(scope="module")
def linker(tmp_path_factory, model):
    path = tmp_path_factory.mktemp("titles") / "films.csv"
    path.write_text(
        "id,title,star\n" + "".join(f"{n},{title},Marlon Brando\n" for n, title in enumerate(TITLES))
    )
    with from_catalog(path, model) as recommender:
        yield recommender.linker


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        ("I watched THE GODFATHER (1972) again", ["The Godfather (1972)"]),
        ("have you seen godfather", ["The Godfather (1972)"]),
        ("i liked the godfahter", ["The Godfather (1972)"]),
        ("i liked frankenstien", ["Frankenstein"]),
        ("spiderman two, amelie or rocky 2", ["Spider-Man 2", "Amélie", "Rocky II"]),
        ("fast and furious beats terminator 2", ["Fast & Furious", "Terminator 2: Judgment Day"]),
        ("something like the matrix", ["Matrix, The"]),
        ("I loved Up and Her", ["Up (2009)", "Her (2013)"]),
        ("Her was lovely", ["Her (2013)"]),
        ("a film called up", ["Up (2009)"]),
        ('have you seen "it"?', ["It (2017)"]),
        ("I mean it (1990)", ["It (1990)"]),
        *[(text, []) for text in ("It is late", "I loved it", "What's up?", "I told her to look it up")],
        *[
            (text, [])
            for text in ("Her brother saw it.", "I LOVED IT", "Up the hill we go", "Pick It Up Now")
        ],
    ],
)
def test_titles_link_however_they_are_typed_and_only_when_meant(linker, text, titles):
    assert [linker.catalog.item(item.rows[0]).title for item in linker.read(text).items] == titles


def test_an_exact_title_brings_its_namesakes(linker):
    assert linker.read("Try “It (1990)”.").items[0].rows == (1, 0)


def test_entities_link_through_a_typo(linker):
    linked = linker.read("anything with marlon branod?")
    assert [linked.written(entity) for entity in linked.entities] == ["marlon branod"]


@pytest.mark.parametrize(
    ("text", "sides"),
    [
        ("I hated Dracula", [DISLIKED]),
        ("I didn't really like Dracula", [DISLIKED]),
        ("I'm not a fan of Dracula", [DISLIKED]),
        ("I read Dracula. Hated it.", [DISLIKED]),
        ("Anything but Dracula", [DISLIKED]),
        ("Dracula wasn't for me", [DISLIKED]),
        ("I loved Dracula and hated Frankenstein", [LIKED, DISLIKED]),
        ("Dracula was great and Frankenstein was boring", [LIKED, DISLIKED]),
        ("I hated Dracula, Frankenstein and Amélie", [DISLIKED] * 3),
        ("I haven't seen Dracula", [NEUTRAL]),
        ("No, Dracula", [NEUTRAL]),
        ("Dracula wasn't boring", [NEUTRAL]),
    ],
)
def test_each_item_gets_its_own_stance(linker, text, sides):
    assert [polarity(item.stance) for item in linker.read(text).items] == sides


def test_a_predictor_fitted_to_ratings_judges_words_that_no_list_has(write, tmp_path, model):
    write("items.csv", "id,title\n1,Dracula\n")
    words = [("mesmerising", 5), ("turgid", 1)]
    reviews = [
        {"id": 1, "text": f"Part {n} is {word} stuff.", "rating": rating}
        for n in range(2000)
        for word, rating in words
    ]
    write("reviews.jsonl", reviews)
    with from_catalog(tmp_path, model) as recommender:
        sides = [polarity(recommender.linker.read(f"Dracula is {word}").items[0].stance) for word, _ in words]
        assert sides == [LIKED, DISLIKED]
        (praised, *_), (blamed, *_) = recommender.catalog.item(0).praise, recommender.catalog.item(0).blame
        assert "mesmerising" in praised and "turgid" in blamed


@pytest.mark.parametrize(
    ("text", "limits"),
    [
        ("a mystery under $8", [("price", "<", 8)]),
        ("no more than 12.50 euros", [("price", "<=", 12.5)]),
        ("nothing over 1,000 pages, and at least £3", [("pages", "<=", 1000), ("price", ">=", 3)]),
        ("300 pages max", [("pages", "<=", 300)]),
        ("$10 or less", [("price", "<=", 10)]),
        ("between 5 and 10 dollars", [("price", ">=", 5), ("price", "<=", 10)]),
        ("published after 1900", [("year", ">", 1900)]),
        ("from the 1920s", [("year", ">=", 1920), ("year", "<", 1930)]),
        ("I was hoping for one from after 1900", [("year", ">", 1900)]),
        ("I have less than $5", [("price", "<", 5)]),
        *[(text, []) for text in ("I've lived here since 2010", "I grew up in the 90s", "I have over 20")],
        ("less than 12", [("price", "<", 12)]),
        *[
            (text, [])
            for text in ("for a kid under 10", "over 10 years old", "set in the 1920s", "I read 2 or 3")
        ],
    ],
)
def test_typed_ranges_become_limits(text, limits):
    assert sorted(spoken_limits(text, {"year": "", "pages": "pages", "price": ""})[0]) == sorted(
        Limit(*one) for one in limits
    )

import json
import random

import pytest

from corpora.catalog.read import read_catalog
from retriever import Engine
from retriever.models.files import DEMO_CATALOG


@pytest.fixture(scope="session")
def shop(shop_index):
    return Engine.load(shop_index)


@pytest.fixture(scope="session")
def books():
    return {book.id: book for book in read_catalog(DEMO_CATALOG).items}


@pytest.fixture(scope="session")
def films(tmp_path_factory):
    """A catalogue, and dialogues in which each film leads to a partner that no attribute shows."""
    folder, rng = tmp_path_factory.mktemp("films"), random.Random(0)
    titles = [
        f"{first} {second}"
        for first in ("Crimson", "Silent", "Hollow", "Iron")
        for second in ("Harbor", "Meadow", "Comet", "Lantern", "Orchard")
    ]
    titles[:3] = ["It", "Up", "Her"]
    (folder / "catalog").mkdir()
    rows = [f"{number:03},{title},{('comedy', 'horror')[number % 2]}" for number, title in enumerate(titles)]
    (folder / "catalog/items.csv").write_text("\n".join(["id,title,genre", *rows]))
    (folder / "catalog/triples.csv").write_text(
        "head,relation,tail\n" + "".join(f"{n:03},studio,Studio {'ABC'[n % 3]}x\n" for n in range(20))
    )
    reviews = "".join(
        f"{n:03},The ending is wonderful comedy.,5\n{n:03},The middle part is awful.,1\n" for n in range(20)
    )
    (folder / "catalog/reviews.csv").write_text("id,text,rating\n" + reviews)
    offers = [
        "Have you seen @{}?",
        "I would recommend @{}.",
        "Try @{}, it stars Tom Hanks.",
        "Have you seen the new @{}?",
    ]

    def dialogue(offers):
        liked = rng.randrange(20)
        own = [f"{number:03}" for number in (liked, (liked + 7) % 20)]
        texts = [
            "Hi! How is it going?",
            "Hello! What do you like?",
            f"I loved @{own[0]}",
            rng.choice(offers).format(own[1]),
        ]
        texts += ["Thanks, I will look it up. Bye!", "Goodbye."]
        messages = [{"senderWorkerId": number % 2, "text": text} for number, text in enumerate(texts)]
        return {
            "movieMentions": {key: titles[int(key)] for key in own},
            "messages": messages,
            "respondentWorkerId": 1,
        }

    for split, count, own in (("train", 300, offers), ("valid", 60, [*offers, "You should try @{}."])):
        (folder / f"{split}_data.jsonl").write_text(
            "".join(json.dumps(dialogue(own)) + "\n" for _ in range(count))
        )
    return folder


@pytest.fixture(scope="session")
def trained(films):
    """With every part switched on."""
    from retriever.rec_training.train import train_recommender
    from retriever.recommendation.config import PARTS, HeadConfig

    config = HeadConfig(PARTS, width=32, members=1, epochs=6, id_dropout=0.1)
    train_recommender([films / "train_data.jsonl"], films / "catalog", films / "rec", config)
    return films / "rec"

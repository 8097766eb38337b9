"""Training, measuring and serving a head."""

import json

import numpy as np
import pytest
import torch
from sklearn.metrics import top_k_accuracy_score

from corpora.artifacts import open_artifact
from retriever import Engine, Recommender
from retriever.engine.build import build_index
from retriever.evaluation import items
from retriever.rec_training.batches import to_batch
from retriever.rec_training.course import build_course
from retriever.rec_training.fit import Member
from retriever.rec_training.neighbours import FOLDS
from retriever.rec_training.train import gather, training_dialogues
from retriever.recommendation.build import from_catalog
from retriever.recommendation.config import PARTS, HeadConfig
from retriever.recommendation.dialogues import link_dialogues
from retriever.recommendation.head import TEMPLATES
from retriever.recommendation.inputs import FIRST_ITEM

OPENING = ["Hi! How is it going?", "Hello! What do you like?"]


@pytest.fixture(scope="module")
def course(films, model):
    with from_catalog(films / "catalog", model) as base:
        return build_course(gather(training_dialogues([films / "train_data.jsonl"])[:40], [], base), base, 1)[
            0
        ]


def test_it_learns_what_only_the_dialogues_show(cli, films, trained):
    figures = cli(
        "rec", "eval", films / "valid_data.jsonl", "--model", trained, "--served", "--replies", "--json"
    ).json
    assert figures["all"]["targets"] == figures["new"]["targets"] == 60
    assert figures["all"]["recall@1"] > 0.9 > 0.3 > figures["baselines"]["popularity"]["all"]["recall@1"]
    assert figures["served"]["all"]["recall@1"] > 0.8 and figures["linking"]["f1"] > 0.9
    assert figures["replies"]["intervals"]["gain"][0] > 0.3


def test_templates_come_from_the_training_split_and_carry_no_facts(trained):
    templates = json.loads(open_artifact(trained).path(TEMPLATES).read_text())
    assert sorted(templates) == ["Have you seen {item}?", "I would recommend {item}."]


def test_the_engine_offers_when_the_dialogues_did_and_quotes_a_favourable_review(trained, write, tmp_path):
    build_index(
        [write("bank.txt", "Hello! What do you like?\nGoodbye.\nI have a cat.\n")],
        tmp_path / "index",
        recommender=trained,
    )
    engine = Engine.load(tmp_path / "index")
    history = [*OPENING, "i loved silent harbor"]
    offer = engine.reply(history)[0]
    assert offer.items[0].id == "012" and "“Hollow Comet”" in offer.text
    assert "a reviewer wrote: “The ending is wonderful comedy.”" in offer.items[0].because
    for plain in (
        OPENING[:1],
        [*history, offer.text, "Thanks, I will look it up. Bye!"],
        ["Do you have any pets?"],
    ):
        assert not any(reply.items for reply in engine.reply(plain))
    engine.remove_items(["012"])
    engine.add_items([{"id": "x", "title": "Penguin Parade", "genre": "documentary"}])
    assert "012" not in [item.id for item in engine.recommender.recommend(history, k=50)]
    assert engine.recommender.recommend(history, where={"genre": "documentary"})[0].id == "x"


def test_hating_an_item_moves_away_from_its_neighbour(trained):
    def place(verb):
        ranked = Recommender.load(trained).recommend([*OPENING, f"I {verb} Silent Harbor"], k=20)
        return [item.id for item in ranked].index("012")

    assert place("loved") == 0 and place("hated") >= 10


def test_a_prediction_never_sees_its_own_turn_or_later_ones(course):
    member, count = Member(HeadConfig(PARTS, width=32), course).eval(), len(course.knowledge.texts)
    table, talk = member.tower(course.knowledge), to_batch(course.lessons[:1], count, "cpu").talk
    kept = int((talk[4] <= 2).sum())

    def predicted(talk):
        return member.reader.predict(
            member.reader.read(table, *talk), count, torch.tensor([0]), torch.tensor([2]), course.templates
        )

    whole, cut = (
        predicted(talk),
        predicted([part[:, :3] for part in talk[:3]] + [part[:, :kept] for part in talk[3:]]),
    )
    assert kept < talk[3].shape[1]
    for name in ("item_query", "reply_query", "offers", "repeats"):
        torch.testing.assert_close(getattr(whole, name), getattr(cut, name), atol=1e-4, rtol=1e-4)


def test_a_dialogue_is_not_among_the_co_occurrences_that_it_trains_on(course):
    def pair(lesson):
        return tuple(node for node in lesson.talk.nodes if FIRST_ITEM <= node < len(course.knowledge.texts))

    pairs = list(map(pair, course.lessons))
    lesson = next(lesson for lesson in course.lessons if pairs.count(pair(lesson)) == 1)
    first, second = pair(lesson)
    nodes, strengths = (part[:, first, 0] for part in course.neighbours)
    together = (strengths * (nodes == second)).sum(-1)
    assert together[lesson.fold] < 1e-6 < together[FOLDS]


@pytest.mark.parametrize("part", sorted(set(PARTS) - {"contrast"}))
def test_each_part_changes_the_loss(course, part):
    def loss(parts):
        torch.manual_seed(0)
        batch = to_batch(course.lessons, len(course.knowledge.texts), "cpu")
        return Member(HeadConfig(parts, width=32), course).eval().loss("items", batch, course).item()

    assert abs(loss(PARTS) - loss(tuple(set(PARTS) - {part}))) > 1e-5


def test_own_dialogues_need_no_marks_and_a_test_split_is_never_learnt(cli, films, write, tmp_path):
    def chat(liked, offered):
        return {
            "messages": [
                {"role": "user", "content": f"I loved {liked}"},
                {"role": "assistant", "content": f"Try {offered}!"},
            ]
        }

    data = write(
        "chats.jsonl", [chat("Iron Comet", "Silent Meadow"), chat("Hollow Harbor", "Iron Orchard")] * 15
    )
    options = ["--catalog", films / "catalog/items.csv", "-o", tmp_path / "rec", "--members", 1]
    test = write("test_data.jsonl", (films / "valid_data.jsonl").read_text())
    assert "never trained on" in cli("rec", "train", data, *options, "--valid", test, "--learn-valid").exit
    assert "only test" in cli("rec", "train", test, *options).exit
    assert "no part 'grahp'" in cli("rec", "train", data, *options, "--without", "grahp").exit
    record = cli("rec", "train", data, *options, "--without", "graph", "--valid", data, "--json").json
    assert "graph" not in record["parts"] and record["valid"]["all"]["recall@1"] == 1


def test_recall_agrees_with_scikit_learn_and_ties_count_against():
    rng = np.random.default_rng(0)
    scores, targets = rng.normal(size=(200, 80)).astype(np.float32), rng.integers(80, size=200)
    cases = [items.Case(number, 1, [], [target]) for number, target in enumerate(targets)]
    figures = items.summary(items.outcomes(cases, np.arange(80), lambda case: scores[case.dialogue]))["all"]
    for k in items.CUTOFFS:
        assert figures[f"recall@{k}"] == top_k_accuracy_score(targets, scores, k=k, labels=range(80))
    assert (
        items.summary(items.outcomes(cases, np.arange(80), lambda _: np.zeros(80)))["all"]["recall@50"] == 0
    )


def test_the_targets_are_those_of_the_published_test_set(data, model):
    """The map from ReDial's ids to the graph differs from UniCRS's in nine turns."""
    from benchmarks.recommending import published_cases

    with from_catalog(data / "redial", model) as recommender:
        test, ranked = (
            items.held_out_dialogues(data / "redial/test_data.jsonl", None, None),
            items.ranked_rows(recommender),
        )
        own, published = (
            items.baselines(cases, ranked, np.zeros(len(ranked)))["echo"]
            for cases in (
                items.cases_of(test, link_dialogues(test, recommender.linker), ranked),
                published_cases(data, recommender),
            )
        )
    assert (published["all"]["targets"], published["new"]["targets"], len(ranked)) == (4740, 4275, 6281)
    assert (own["all"]["targets"], own["new"]["targets"]) == (4736, 4272)
    assert own["all"]["recall@50"] == pytest.approx(published["all"]["recall@50"], abs=0.001)

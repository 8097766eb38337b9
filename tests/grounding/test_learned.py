"""One small model, trained on dialogues with facts in both languages, through training, indexing and eval."""

import json
import random
from itertools import product

import pytest

from retriever import Engine, InputError, Model
from retriever.engine.build import build_index
from retriever.guard.screen import screen

WORDING = {
    "en": ("Tell me the {code} of {subject}.", "That comes to {object}.", "Thanks.", "You are welcome."),
    "zh": ("你好，{subject}的{code}是什么呢？", "我查到是{object}。", "谢谢你。", "不用谢，喜欢吗？"),
}
SUBJECTS = {"en": ["Alba", "Bruno", "Corso", "Delta"], "zh": ["东方", "南山", "西湖", "北海"]}
# Only training shows which predicate a code asks for.
CODES = {"en": {"damage": "price", "buzz": "rating"}, "zh": {"花销": "价格", "名声": "评分"}}


def knowledge_of(language, rng):
    pairs = [(subject, predicate) for subject in SUBJECTS[language] for predicate in CODES[language].values()]
    return [
        [*pair, str(value)] for pair, value in zip(pairs, rng.sample(range(10, 60), len(pairs)), strict=True)
    ]


def dialogue(rng):
    language = rng.choice(list(WORDING))
    knowledge, (code, predicate) = knowledge_of(language, rng), rng.choice(list(CODES[language].items()))
    subject, _, value = rng.choice([fact for fact in knowledge if fact[1] == predicate])
    texts = [text.format(code=code, subject=subject, object=value) for text in WORDING[language]]
    messages = [
        {"role": ("user", "assistant")[number % 2], "content": text, "goal": 1 + number // 2}
        for number, text in enumerate(texts)
    ]
    return {"messages": messages, "knowledge": knowledge, "goals": ["Answer", "Wrap up"]}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    from corpora.examples import read_examples
    from retriever.training.fit import train_model
    from retriever.training.settings import Settings

    folder, rng = tmp_path_factory.mktemp("grounded"), random.Random(0)
    for name, count in (("train", 300), ("test", 40)):
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(dialogue(rng)) + "\n" for _ in range(count)))
    examples = read_examples([folder / "train.jsonl"], purpose="train")
    settings = Settings(epochs=8, batch_size=32, learning_rate=3e-4)
    train_model(examples, folder / "model", shape={"encoder": "bow"}, settings=settings)
    build_index([folder / "train.jsonl"], folder / "index", model=folder / "model", frames=True)
    return folder


@pytest.fixture(scope="module")
def engine(run):
    return Engine.load(run / "index")


@pytest.mark.parametrize("language", WORDING)
def test_it_learns_to_pick_the_fact_and_refills_a_line_in_the_users_language(engine, language):
    knowledge = [[*fact[:2], f"9{fact[2]}"] for fact in knowledge_of(language, random.Random(1))]
    for subject, (code, predicate) in product(SUBJECTS[language], CODES[language].items()):
        replies = engine.reply([WORDING[language][0].format(code=code, subject=subject)], knowledge=knowledge)
        assert replies[0].fact[:2] == (subject, predicate) and replies[0].fact.object in replies[0].text
        assert all(reply.text.isascii() == (language == "en") for reply in replies)


def test_another_language_can_be_asked_for(engine):
    def is_english(history, **options):
        (answer,) = {reply.text.isascii() for reply in engine.reply(history, k=20, **options)}
        return answer

    assert is_english(["Thanks."]) and not is_english(["谢谢你。"])
    assert is_english(["谢谢你。"], language="en") and not is_english(["Thanks."], language="zh")
    assert not is_english(["Please reply in Chinese.", "好的。", "Thanks a lot for that."])
    with pytest.raises(InputError, match="Give en or zh"):
        engine.reply(["Hi"], language="fr")


def test_the_export_agrees_with_torch(run):
    options = {
        "knowledge": knowledge_of("en", random.Random(2)),
        "goals": ["Answer"],
        "situation": "At noon.",
    }
    arguments = (["Tell me the buzz of Alba."], ["That comes to 20.", "You are welcome."])
    fast, exact = (
        Model.load(run / "model", float32=own).score(*arguments, **options) for own in (False, True)
    )
    assert fast == pytest.approx(exact, abs=0.5)
    assert fast != Model.load(run / "model").score(*arguments)


def test_eval_gives_the_figures_of_replies(cli, run):
    figures = cli("eval", run / "test.jsonl", "--index", run / "index", "--json").json["replies"]
    assert figures["right_fact"] > 0.9 and figures["topic_consistency"] > 0.9 and figures["f1"] > 0.8
    ranked = cli(
        "eval", run / "test.jsonl", "--model", run / "model", "--candidates", 5, "--same-topic", "--json"
    )
    assert ranked.json["protocol"].startswith("drawn from the same topic")


def test_an_english_model_refuses_chinese(cli, write, starter_index, model, tmp_path):
    bank, talks = (
        write("zh.txt", "你好。\n我喜欢猫。\nOK\n"),
        [{"history": ["你好"], "response": f"我有{n}只猫"} for n in range(30)],
    )
    for arguments in (
        ["query", starter_index, "你喜欢什么电影？"],
        ["index", bank, "-o", tmp_path / "index"],
        ["eval", write("zh.jsonl", talks)],
        ["train", tmp_path / "zh.jsonl", "--init", "default", "-o", tmp_path / "model"],
    ):
        assert "mostly Chinese" in cli(*arguments).exit
    with pytest.raises(InputError, match="--init multilingual"):
        model.score(["Hi"], ["你好", "再见"])
    assert "reads only English" in cli("query", starter_index, "Hi", "--language", "zh").exit
    assert cli("query", starter_index, "Do you like 饺子?", "--json").json["replies"]


def test_a_catalogue_is_linked_and_offered_in_chinese(run, write, tmp_path):
    catalog = write("films.csv", "id,title,price\n1,无间道(2002),30\n2,喜欢,12\n3,大闹天宫：上集,20\n")
    build_index([], tmp_path / "shop", model=run / "model", catalog=catalog)
    shop = Engine.load(tmp_path / "shop")

    def linked(text):
        return [
            shop.recommender.catalog.item(one.rows[0]).id for one in shop.recommender.linker.read(text).items
        ]

    assert linked("我看过无间道和大闹天宫") == ["1", "3"]
    assert linked("我很喜欢猫") == [] and linked("推荐《喜欢》") == ["2"]
    (offer,) = shop.reply(["给我推荐一部电影"], k=1, recommend=True)
    assert offer.items and not any(letter.isascii() and letter.isalpha() for letter in offer.text)


def test_the_screen_reads_chinese_by_its_words():
    texts = [
        "你这个傻逼",
        "加我微信：abc_12345",
        "电话13812345678",
        "想约炮吗",
        "他在做爱心公益",
        "我很喜欢这部电影。",
    ]
    assert screen(texts) == ["abusive", "contact", "contact", "sexual", None, None]


def test_a_character_with_lines_in_one_language_answers_in_that(run, engine_of):
    rows = [{"text": "Thanks.", "character": "ann"}, {"text": "谢谢你。", "character": "li"}]
    engine = engine_of(rows, model=run / "model")
    assert [reply.text for reply in engine.reply(["你好吗"], character="ann")] == ["Thanks."]
    assert engine.reply(["你好吗"], character="ann", language="zh") == []


def test_rules_overrule_the_model_where_a_question_plainly_names_the_predicate(engine):
    knowledge = [
        *knowledge_of("en", random.Random(3)),
        ["Alba", "address", "5 Mill Lane"],
        ["东方", "价格", "7"],
    ]
    assert engine.reply(["Where is Alba?"], knowledge=knowledge)[0].fact.predicate == "address"
    history = ["东方多少钱？", "我查到是7。", "你好，张三火锅多少钱？"]
    assert engine.reply(history, knowledge=knowledge, allow_repeats=True)[0].fact is None

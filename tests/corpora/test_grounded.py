"""Dialogues with goals and knowledge, and Chinese ones."""

import json

import polars as pl
import pytest

from corpora.catalog.read import read_catalog
from corpora.errors import InputError
from corpora.examples import read_examples
from corpora.grounds import Fact, Goal, as_facts, as_goals
from corpora.ingest import ingest
from corpora.languages import language_of, language_wanted, unspaced
from corpora.repeats import Said
from corpora.sources import read_turns

PRICE = ["万州 烤鱼", "人均价格", "33"]
ASKED = {
    "goal": "[1] 问答 ( 万州 烤鱼 ) -->[2] 电影 推荐 ( 星愿\x01白兰 )-->[3] 再见",
    "user_profile": {"姓名": "李静玲", "喜欢 的 电影": ["星愿", "无间道"]},
    "situation": "聊天 时间 : 下午 18 : 00",
    "conversation": [
        "[1] 万州 烤鱼 贵 吗 ？",
        "人均 33 元 。",
        "好 的 。",
        "[2] 推荐 《 白兰 》 。",
        "[3] 再见",
        "再见 ！",
    ],
    "goal_type_list": ["问答", "问答", "问答", "电影 推荐", "再见", "再见"],
    "knowledge": [[PRICE], [PRICE], [], [["白兰", "评分", "8"], ["白兰", "地址", ""]], [], []],
}
GREETED = {
    "goal": "[1]Greetings-->[2] Movie recommendation(Up (3D))-->[3] Movie recommendation(Heat)",
    "user_profile": {"Name": "Ann Lee", "Gender": "Female"},
    "conversation": ["[1] Hi, Ms. Ann Lee!", "Hi.", "[2] Try Up (3D).", "No.", "[7] Heat is out.", "OK."],
    "goal_type_list": ["Greetings"] * 2 + ["Movie recommendation"] * 4,
    "knowledge": [[], [], [], [], ["Heat", "Released", "20 18 - 7 - 10"], []],
}


def test_durecdial_is_read_unspaced_and_without_its_marks(write):
    answer, offer, bye = read_examples([write("zh_dev.txt", [ASKED])], purpose="eval")
    assert (answer.history, answer.response) == (("万州烤鱼贵吗？",), "人均33元。")
    assert answer.facts == (Fact("万州烤鱼", "人均价格", "33"),)
    assert answer.grounds.goals == (
        Goal("问答", ("万州烤鱼",)),
        Goal("电影推荐", ("星愿", "白兰")),
        Goal("再见"),
    )
    assert answer.grounds.profile == ("喜欢的电影: 星愿, 无间道", "姓名: 李静玲")
    assert set(answer.grounds.knowledge) == {*answer.facts, Fact("白兰", "评分", "8")}
    assert (offer.response, offer.goal, bye.goal_path) == ("推荐《白兰》。", 1, (0, 0, 0, 1, 2, 2))


def test_the_bot_opens_a_greeting_and_goals_of_one_kind_stay_apart(write):
    path = write("en_train.txt", [GREETED])
    hello, first, second = read_examples([path], purpose="train")
    assert (hello.history, hello.response) == ((), "Hi, Ms. Ann Lee!")
    assert [first.goal, second.goal] == [1, 2] and first.grounds.goals[1].topics == ("Up (3D)",)
    assert second.facts == (Fact("Heat", "Released", "2018-7-10"),)
    turns = pl.concat(read_turns([path]))
    assert set(turns["split"]) == {"train"}
    assert json.loads(turns["metadata"][0])["facts"] == [["", "Name", "Ann Lee"], ["", "Gender", "Female"]]


def test_a_corpus_keeps_the_grounds(write, tmp_path):
    path = write("zh_dev.txt", [ASKED, GREETED])
    ingest([path], tmp_path / "corpus")
    assert read_examples([tmp_path / "corpus"], purpose="eval") == read_examples([path], purpose="eval")


def test_knowledge_is_padded_with_training_triples_that_do_not_conflict(write):
    def dialogue(subject, facts):
        turns = ["Well?", "So."] * len(facts)
        by_turn = [cell for fact in facts for cell in ([], [subject, *fact])]
        kinds = ["Q&A"] * len(turns)
        return {
            "goal": f"[1] Q&A({subject})",
            "conversation": turns,
            "goal_type_list": kinds,
            "knowledge": by_turn,
        }

    near = dialogue("Heat", [("Rating", "3"), ("Director", "Mann")])
    far = [dialogue(f"Film {number}", [("Rating", "5"), ("Year", "1990")]) for number in range(60)]
    held_out = [dialogue("Heat", [("Rating", "8")]), dialogue("Secret", [("Year", "1")])]
    paths = [write("en_dev.txt", held_out), write("en_train.txt", [*far, near])]
    knowledge = read_examples(paths, purpose="eval")[0].grounds.knowledge
    assert len(set(knowledge)) == len(knowledge) == 50
    assert {fact[1:] for fact in knowledge if fact.subject == "Heat"} == {
        ("Rating", "8"),
        ("Director", "Mann"),
    }
    assert all(fact.subject != "Secret" for fact in knowledge)
    places = [e.grounds.knowledge.index(e.facts[0]) for e in read_examples(paths[1:], purpose="train")]
    assert min(places) < 10 and max(places) > 40


def test_own_dialogues_take_goals_and_knowledge_and_their_facts_are_found(write):
    grounds = {
        "goals": ["Answer", "Recommend(Casa Rosa)"],
        "knowledge": [["Casa Rosa", "price", 30], ["Wok", "price", 18]],
    }
    exchange = grounds | {"history": ["Price?"], "response": "It is 18.", "goal": 1}
    messages = [
        {"role": "user", "content": "Where?"},
        {"role": "assistant", "content": "Casa Rosa.", "goal": 2},
    ]
    prose = {"history": ["Hi"], "response": "Hello", "knowledge": ["A passage of prose."]}
    path = write("own.jsonl", [exchange, grounds | {"messages": messages}, prose])
    priced, offered, plain = read_examples([path], purpose="train")
    assert (priced.goal, priced.facts) == (0, (Fact("Wok", "price", "18"),))
    assert (offered.goal, offered.facts, len(offered.grounds.knowledge)) == (1, (), 2)
    assert plain.grounds is None


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (ASKED | {"knowledge": [[]]}, "an entry for each turn"),
        (ASKED | {"goal": ""}, "a sequence of goals"),
        (ASKED | {"knowledge": [[["a", "b"]]] * 6}, "is not a fact"),
        (ASKED | {"user_profile": "x"}, "user_profile"),
        ({"history": ["a"], "response": "b", "goals": ["Chat"], "goal": 2}, "from 1 to 1"),
        ({"persona": ["我"], "dialogue": [["一", "二", "三"]]}, "pairs of turns"),
        ({"mentionMovies": {"1": "x"}, "messages": []}, "mentionMovies"),
    ],
)
def test_a_broken_record_is_named(write, record, message):
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        list(read_turns([write("bad.jsonl", [record])]))


def test_xpersona_and_a_bank_with_its_columns(write):
    record = {"persona": ["我 有 狗 。"], "dialogue": [["__SILENCE__", "嗨"], ["你好 ！", "我很好 。"]]}
    (example,) = read_examples([write("Zh_persona_valid.json", json.dumps([record]))], purpose="eval")
    assert (example.persona, example.history, example.response) == (
        ("我有狗。",),
        ("嗨", "你好！"),
        "我很好。",
    )
    bank = write("bank.csv", "persona,dialogue,text\nguard,gate,Halt!\n")
    assert pl.concat(read_turns([bank]))["text"].to_list() == ["Halt!"]


def test_tgredial_names_movies_by_the_ids_of_its_list(write, tmp_path):
    write(
        "movies_with_mentions.csv", "global_id,movieName,db_id,db_id\n0,群鸟(1963),11,11\n1,渺渺(0),22,22\n"
    )
    assert [(item.id, item.title) for item in read_catalog(tmp_path).items] == [
        ("11", "群鸟(1963)"),
        ("22", "渺渺"),
    ]
    messages = [
        {"local_id": 1, "role": "Seeker", "content": "推荐一部吧"},
        {"local_id": 2, "role": "Recommender", "content": "《渺渺》不错"},
    ]
    turns = pl.concat(
        read_turns(
            [write("test_data.jsonl", [{"messages": messages, "mentionMovies": {"2": ["22", "渺渺(0)"]}}])]
        )
    )
    assert turns.select("split", "is_response", "items").rows() == [
        ("test", False, []),
        ("test", True, [{"id": "22", "name": "渺渺(0)"}]),
    ]


def test_the_published_files_are_parallel_and_whole(data):
    english, chinese = (
        read_examples([data / f"durecdial2/{own}_dev.txt"], purpose="eval") for own in ("en", "zh")
    )
    assert len({example.dialogue for example in english}) == 125
    assert [len(e.history) for e in english] == [len(e.history) for e in chinese]
    assert not any("[" in turn[:1] for e in english + chinese for turn in (*e.history, e.response))
    assert len(list(read_catalog(data / "tgredial").items)) == 33_834


@pytest.mark.parametrize(
    "written", ["Recommend(Dune|Emma)", " [2] Recommend （Dune、Emma） ", "Recommend: Dune | Emma"]
)
def test_goals_as_people_write_them(written):
    assert as_goals([written]) == as_goals([{"kind": "Recommend", "topics": ["Dune", "Emma"]}])
    assert as_goals(f"Greeting --> {written}")[1] == Goal("Recommend", ("Dune", "Emma"))


@pytest.mark.parametrize(
    "knowledge", ["a|b|c", [["a", "b"]], [["a", "b", None]], ["abc"], [("a", "b", "x" * 3000)]]
)
def test_what_is_no_list_of_facts_is_refused(knowledge):
    with pytest.raises(InputError):
        as_facts(knowledge)


def test_unspacing_keeps_english_words_and_numbers_apart():
    assert unspaced("我 喜欢 Let It Be ， 下午 18 : 00 见 。") == "我喜欢Let It Be，下午18:00见。"
    assert unspaced("plain  English ") == "plain  English"


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Who is 周杰伦?", "en"),
        ("你喜欢The Dark Side of the Moon吗", "zh"),
        ("推荐《Gone with the Wind》", "zh"),
        ("42 :)", None),
    ],
)
def test_a_name_does_not_change_the_language(text, language):
    assert language_of(text) == language


@pytest.mark.parametrize(
    ("latest_first", "language"),
    [
        (["ok", "你好吗"], "zh"),
        (["What do you think?", "你好吗"], "en"),
        (["How are you?", "Please answer in Chinese."], "zh"),
        (["请用英文回答", "Reply in Chinese"], "en"),
        (["Do you speak Chinese?"], "en"),
        (["I am interested in Chinese food"], "en"),
        (["我喜欢听英文歌"], "zh"),
    ],
)
def test_the_language_that_a_user_wants(latest_first, language):
    assert language_wanted(latest_first) == language


def test_repeats_are_found_in_unspaced_text():
    said = Said(["我 最 喜欢 的 电影 是 无间道 。"])
    assert "我最喜欢的电影是无间道啊！" in said and "我最喜欢吃烤鱼。" not in said

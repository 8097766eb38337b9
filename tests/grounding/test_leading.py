"""The engine leads through its goals, and follows the user."""

import pytest

from corpora.grounds import as_goals
from retriever import Engine
from retriever.grounding.leading import follow, verdict_in

GOALS = ["Greeting", "Chat(Lisbon)", "Recommend(Casa Rosa|Golden Wok)", "Say goodbye"]


def test_it_leads_from_a_greeting_to_an_accepted_offer(guide, facts, talk):
    messages = [
        "Hi!",
        "Fine, thanks.",
        "I love it.",
        "Nice.",
        "How much is it?",
        "Too expensive.",
        "Great, I'll go.",
        "Bye!",
    ]
    replies = talk(guide, *messages, goals=GOALS, knowledge=facts, profile=["I am hungry."])
    assert [reply.goal.number for reply in replies] == [1, 2, 2, 3, 3, 3, 4, 4]
    assert "Lisbon" in replies[1].text and replies[2].fact.subject == "Lisbon"
    assert "Casa Rosa" in replies[3].text and replies[4].fact[:2] == ("Casa Rosa", "price")
    assert "Golden Wok" in replies[5].text and "bye" in replies[6].text.lower()
    assert replies[4].profile == ("I am hungry.",)
    assert replies[-1].profile == ("I am hungry.", "I rejected Casa Rosa.", "I accepted Golden Wok.")
    assert [reply.goal.is_met for reply in replies[-2:]] == [False, True]


def test_it_follows_a_topic_that_the_user_opens(guide, facts, talk):
    asked, nodded = talk(guide, "Is Golden Wok expensive?", "ok", goals=GOALS, knowledge=facts)
    assert (asked.goal.number, asked.goal.topic, asked.fact.predicate) == (3, "Golden Wok", "price")
    assert nodded.profile == ()


def test_a_returned_profile_keeps_a_rejected_item_from_coming_up_again(guide):
    (reply,) = guide.reply([], goals=GOALS[2:], profile=["I rejected Casa Rosa."], k=1)
    assert "Golden Wok" in reply.text


def test_a_goal_about_a_rejected_item_is_passed_over():
    goals = as_goals("音乐推荐(晴天) --> 播放音乐(晴天) --> 再见")
    assert follow(goals, ["你好", "推荐《晴天》。", "我不喜欢这首歌。"]).goal == 2
    assert follow(goals, ["你好", "推荐《晴天》。", "好啊，我想听。"]).goal == 1
    assert follow(goals, ["你好", "推荐《晴天》。", "是谁唱的？"]).goal == 0


@pytest.mark.parametrize(
    ("verdict", "messages"),
    [
        (
            True,
            [
                "Yes please",
                "Sounds good!",
                "I haven't seen it, I'll try it.",
                "not bad",
                "好的，我去看看",
                "没看过，听起来不错",
            ],
        ),
        (
            False,
            [
                "No thanks",
                "I’ve already seen it.",
                "I don't like horror",
                "Anything else?",
                "我看过了",
                "不太感兴趣",
            ],
        ),
        (None, ["Is it good?", "Hmm.", "I'm not sure", "好看吗？", "It rained today."]),
    ],
)
def test_verdicts(verdict, messages):
    assert {message: verdict_in(message) for message in messages} == dict.fromkeys(messages, verdict)


def test_a_title_is_no_verdict():
    assert verdict_in("Another Round sounds great", "Another Round") is True


def test_a_bank_names_the_lines_of_its_own_goals(engine_of, talk):
    rows = [
        {"text": "What can you spend?", "goal": "ask budget"},
        {"text": "For which day?", "goal": "Ask Date"},
    ]
    engine = engine_of([*rows, "I see.", "Hello!"])
    replies = talk(engine, "Hello", "About fifty.", goals=["Ask budget", "Ask date"])
    assert [reply.text for reply in replies] == ["What can you spend?", "For which day?"]


def test_the_catalogue_fills_a_recommendation_without_a_topic(shop_index, talk):
    first, second = talk(
        Engine.load(shop_index), "It's raining.", "No thanks.", goals=["Recommend", "Goodbye"]
    )
    assert first.items and second.items and first.items != second.items
    assert second.goal.number == 1


def test_chat_leads_and_ends_with_the_profile(cli, guide_index):
    result = cli(
        "chat", guide_index, "--goal", "Recommend(Dune) --> Goodbye", stdin="Hi\nYes, I'll read it.\n"
    )
    assert "Dune" in result.out.splitlines()[0] and "I accepted Dune." in result.err


@pytest.mark.parametrize(
    ("situation", "greeting"),
    [
        ("Time: 20:00, at home", "Good evening!"),
        ("7:30 pm", "Good evening!"),
        ("It is 8:15.", "Good morning!"),
    ],
)
def test_a_greeting_fits_the_time_of_day(engine_of, situation, greeting):
    engine = engine_of(["Good morning!", "Good evening!"])
    assert [reply.text for reply in engine.reply(["Hi"], situation=situation)] == [greeting]

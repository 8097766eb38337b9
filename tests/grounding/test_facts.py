"""The reply states the fact that the turn needs, and no other."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.grounds import Fact
from retriever import InputError
from retriever.grounding.lines import Line
from retriever.grounding.slots import filled

ROSA = [("Casa Rosa", "price", "30")]


@pytest.mark.parametrize(
    ("messages", "subject", "predicate"),
    [
        (["How much does Casa Rosa cost?"], "Casa Rosa", "price"),
        (["How much does Casa Rosa cost?", "And Golden Wok?"], "Golden Wok", "price"),
        (["is golden wok any good", "where is it"], "Golden Wok", "address"),
        (["When does Casa Rosa open?", "What's the weather like?"], "Lisbon", "weather"),
        (["Which place does mapo tofu?"], "Golden Wok", "specialty"),
    ],
)
def test_a_question_gets_its_fact(guide, facts, talk, messages, subject, predicate):
    reply = talk(guide, *messages, knowledge=facts, persona=["I live in Porto."])[-1]
    assert reply.fact[:2] == (subject, predicate) and reply.fact in facts
    assert reply.fact.object in reply.text and subject in reply.text and reply.confidence > 0.9


@pytest.mark.parametrize(
    "messages",
    [
        ["How much is it?"],
        ["How much is Casa Rosa?", "Can I park there?"],
        ["How much is Casa Rosa?", "How much is The Blue Door?"],
        ["Where is Casa Rosa?", "Where do you live?"],
    ],
)
def test_no_fact_stands_in_for_a_missing_one(guide, facts, talk, messages):
    reply = talk(guide, *messages, knowledge=facts)[-1]
    assert reply.fact is None and not any(map(str.isdigit, reply.text))


def test_a_line_about_another_restaurant_is_refilled_or_not_used(engine_of):
    marked = {
        "text": "At Golden Wok you pay 18 a head.",
        "subject": "Golden Wok",
        "predicate": "Price",
        "object": "18",
    }
    plain = ["Casa Rosa costs 25 euros.", "The Blue Door costs 30 euros.", "It costs 18.", "Let me check."]
    replies = engine_of([marked, *plain]).reply(["Wok costs 18. How much is Casa Rosa?"], knowledge=ROSA, k=9)
    assert [(reply.text, reply.fact) for reply in replies] == [
        ("At Casa Rosa you pay 30 a head.", Fact(*ROSA[0])),
        ("Let me check.", None),
    ]


def test_a_plain_line_that_gives_the_fact_rests_on_it(engine_of):
    engine = engine_of(["I have 30 cats.", "Casa Rosa charges 30.", "Hello there."])
    reply, *others = engine.reply(["How much is Casa Rosa?"], knowledge=ROSA)
    assert (reply.text, reply.fact) == ("Casa Rosa charges 30.", Fact(*ROSA[0]))
    assert [other.text for other in others] == ["Hello there."]


def test_a_line_that_says_more_of_its_old_subject_is_not_refilled(engine_of):
    rows = [
        {"text": "It is a romantic comedy, rated 7.", "facts": [["Up", "rating", "7"]]},
        {"text": "A romantic comedy.", "facts": [["Up", "type", "romantic comedy"]]},
        {"text": "Pete Docter got 7 for it.", "facts": [["Up", "rating", "7"]]},
        "Hm.",
    ]
    replies = engine_of(rows).reply(["What is the rating of Heat?"], knowledge=[("Heat", "rating", "8")])
    assert [reply.text for reply in replies] == ["Hm."]


@pytest.mark.parametrize(
    ("text", "old", "new", "said"),
    [
        (
            "Mi Yang was born on September 12th, 1986.",
            ("Mi Yang", "born", "1986-9-12"),
            ("Li Na", "born", "1982-2-26"),
            "Li Na was born on February 26, 1982.",
        ),
        (
            "杨幂的生日是1986年9月12日。",
            ("杨幂", "生日", "1986-9-12"),
            ("李娜", "生日", "1982-2-26"),
            "李娜的生日是1982年2月26日。",
        ),
        (
            "今天晴，北风，最高气温27度。",
            ("九江", "2018-1-1", "晴,北风,最高气温：27℃"),
            ("大理", "2019-2-2", "小雨,最高气温：9℃"),
            "今天小雨,最高气温：9℃。",
        ),
        ("It's a love story.", ("Up", "type", "Romance"), ("Heat", "type", "Crime"), None),
    ],
)
def test_refilling(text, old, new, said):
    line = Line.of(text, {"facts": [list(old)]}, ())
    values = line.values(Fact(*new), {})
    assert (filled(text, line.slots, values) if line.takes(values, "") else None) == said


@given(st.text(min_size=1).filter(lambda text: text.strip(" .。!！,，;；") == text and text != "{object}"))
def test_a_value_goes_in_as_text(value):
    line = Line.of("<{subject}|{object}>", {}, ())
    values = line.values(Fact("{object}", "p", value), {})
    assert filled(line.text, line.slots, values) == "<{object}|" + value + ">"


def test_a_frame_is_never_said_unfilled_nor_filled_with_abuse(guide):
    assert not any("{" in reply.text for reply in guide.reply(["What do you recommend?"], k=900))
    rude = [("Casa Rosa", "motto", "fuck off")]
    assert not any(reply.fact for reply in guide.reply(["What is the motto of Casa Rosa?"], knowledge=rude))


def test_a_filter_holds_for_refilled_lines(engine_of):
    rows = [{"text": f"{name} says {{object}}.", "character": name} for name in ("ann", "bob")]
    replies = engine_of(rows).reply(["What is the price of Casa Rosa?"], knowledge=ROSA, character="bob")
    assert [reply.text for reply in replies] == ["bob says 30."]


def test_the_command_line_takes_facts_from_flags_and_files(cli, guide_index, facts_file):
    flagged = cli(
        "query", guide_index, "How tall is Everest?", "--fact", "Everest|height|8,849 m", "--json"
    ).json
    assert flagged["replies"][0]["fact"] == ["Everest", "height", "8,849 m"]
    shown = cli("query", guide_index, "Where is Casa Rosa?", "--knowledge", facts_file, "-k", 1).out
    assert "[Casa Rosa | address | 12 Harbour Street]" in shown
    assert "is not a fact" in cli("query", guide_index, "Hi", "--fact", "Everest|high").exit


def test_too_many_facts_are_refused(guide):
    with pytest.raises(InputError, match="over the limit of 2,000"):
        guide.reply(["Hi"], knowledge=[("a", "b", number) for number in range(2001)])

"""Whatever is typed, the engine gives sound replies or an `InputError`."""

import math
from contextlib import suppress

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.reddit.markdown import spoken_text
from retriever import Engine, InputError
from retriever.cli.options import filter_from

TELLING = r"""
under over between and to from not no $ € 10 1,5 1.299 1e999 ² ٣ ½ twenty hundred pages years old after the
90s a book by Emma cheaper than who wrote it I am have my you your ? . , ( ) [ ] { } {object} | \1 --> <= =
Recommend( price author 你好 《 》 ** ` > &amp; http://a.example
"""
WORDS = st.sampled_from([*TELLING.split(), "9" * 400, "\n", ""])
TYPED = st.builds(str.join, st.sampled_from([" ", ""]), st.lists(WORDS | st.text(max_size=3), max_size=9))
SOME = st.lists(TYPED, max_size=3)


@pytest.fixture(scope="module")
def shop(shop_index):
    return Engine.load(shop_index)


def check(replies):
    assert all(reply.text and math.isfinite(reply.score) and 0 <= reply.confidence <= 1 for reply in replies)


@given(history=SOME, persona=SOME, recommend=st.sampled_from([None, True]))
def test_any_conversation(shop, history, persona, recommend):
    with suppress(InputError):
        check(shop.reply(history, persona=persona, profile=persona, recommend=recommend, speak_persona=True))


@given(history=SOME, goals=SOME, knowledge=st.lists(st.tuples(TYPED, TYPED, TYPED), max_size=3))
def test_any_goals_and_facts(shop, history, goals, knowledge):
    with suppress(InputError):
        check(shop.reply(history, goals=goals, knowledge=knowledge))


@given(
    st.lists(st.tuples(st.sampled_from(["price", "author", ""]), st.sampled_from(["=", "<", "!="]), TYPED))
)
def test_any_filter(shop, tests):
    with suppress(InputError):
        check(shop.reply(["A book, please."], where=filter_from(list(map("".join, tests)))))


@given(TYPED)
def test_markdown_never_grows(text):
    assert len(spoken_text(pl.Series([text]))[0] or "") <= len(text) + 2 * text.count("\n")

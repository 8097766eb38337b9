import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.reddit.markdown import spoken_text
from corpora.reddit.masks import masked
from corpora.sentences import to_sentences


def said(text):
    return masked(spoken_text(pl.Series([text]))).item()


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("Tom &amp; Jerry &lt;3", "Tom & Jerry <3"),
        ("one&amp;nbsp;two\n\n&amp;#x200B;\n\nthree", "one two\nthree"),
        ("&gt; I am a doctor.\n\nNo, you are not.", "No, you are not."),
        (">I am a doctor.\r\n>> Deeper.\r\nSure.", "Sure."),
        ("\\> I am a doctor.\n\nSure.", "Sure."),
        ("&gt;!He lives!&lt; in the end", "He lives in the end"),
        ("**Very** *much* ***so***, _really_ ~~not~~ `now`", "Very much so, really not now"),
        ("See [the *page*](https://a.org/x_(y)) today", "See the page today"),
        ("Look: https://a.org/u/someone?b=1. Neat", "Look: [link]. Neat"),
        ("![gif](giphy|abc) wow", "wow"),
        ("# Title\n\n* one\n- two\n1. three\n\n---\n\nend", "Title\none\ntwo\nthree\nend"),
        ("Run\n```python\nI am code\n```\nit", "Run\nit"),
        ("big ^small ^(very small)", "big small very small"),
        (r"not \*bold\* and snake\_case 1\. item", "not *bold* and snake_case 1. item"),
    ],
)
def test_markdown_becomes_what_was_said(markdown, text):
    assert said(markdown) == text


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 is 24 and 2^10 is 1024, so 5 > 4",
        "#1 is my_file_name.py, R&D &nothing",
        "I scored 1500-1600 in 2019-2020, paid $750-1000 and 1,200,000 on 2021-03-04",
        "the menu/list is for you/them @ noon",
        "我有一只猫 🐈",
    ],
)
def test_plain_text_is_left_alone(text):
    assert said(text) == text


@pytest.mark.parametrize(
    ("secret", "mask"),
    [
        *(
            (address, "[email]")
            for address in ("a.b+c@mail.example.org", r"a\_b@example.org", "ann[at]example[dot]org")
        ),
        *(
            (number, "[phone]")
            for number in ("(415) 555-0123", "415.555.0123", "1-800-555-0123", "4155550123")
        ),
        *(
            (number, "[phone]")
            for number in ("+44 20 7946 0958", "020 7946 0958", "555-0123", "+14155550123")
        ),
        *((name, "[user]") for name in ("u/Some_One", "/u/some-one", r"U/some\_one", "/user/someone")),
        ("[u/someone](https://reddit.com/u/someone)", "[user]"),
    ],
)
def test_ways_to_reach_someone_are_masked(secret, mask):
    assert said(f"Ask {secret}, please.") == f"Ask {mask}, please."


@given(st.lists(st.text("ab *_`>![]()^~\\#&;\n1.", max_size=30), min_size=1, max_size=8))
def test_a_text_does_not_depend_on_its_neighbours(texts):
    assert masked(spoken_text(pl.Series(texts))).to_list() == list(map(said, texts))


def test_sentences_end_at_marks_and_lines_but_not_at_abbreviations():
    text = 'I met Dr. Li in the U.S. today. "Really?" Yes!\nMy GPA is 3.9 now'
    assert to_sentences(pl.DataFrame({"text": [text]}))["sentence"].to_list() == [
        "I met Dr. Li in the U.S. today.",
        '"Really?"',
        "Yes!",
        "My GPA is 3.9 now",
    ]

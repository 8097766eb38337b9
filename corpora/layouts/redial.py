"""ReDial as published: messages in which `@123` stands for a movie."""

import html
import re
from itertools import groupby

from corpora.layouts.fields import Record, records_field, required, split_field, text_field, wrong_type
from corpora.schema import PARTNER, SELF, Dialogue, Mention, Turn

_MENTION = re.compile(r"@(\d+)")


def to_dialogue(record: Record) -> Dialogue:
    """The respondent recommends. A speaker's consecutive messages are one turn."""
    titles = required(record, "moviementions") or {}  # a dialogue without movies has an empty list
    if not isinstance(titles, dict) or not all(isinstance(title, str | None) for title in titles.values()):
        raise wrong_type("movieMentions", titles, "an object from ids to titles")
    titles = {key: " ".join(html.unescape(title).split()) for key, title in titles.items() if title}
    messages, recommender = records_field(record, "messages"), required(record, "respondentworkerid")
    dialogue = Dialogue(split_field(record))
    for is_own, run in groupby(messages, lambda message: required(message, "senderworkerid") == recommender):
        text = " ".join(html.unescape(text_field(message, "text")).strip() for message in run)
        items = [Mention(key, titles.get(key, f"@{key}")) for key in _MENTION.findall(text)]
        text = _MENTION.sub(lambda match: titles.get(match[1], match[0]), text)
        dialogue.add(Turn(SELF if is_own else PARTNER, text, is_response=is_own, items=items))
    return dialogue

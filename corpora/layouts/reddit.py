"""Reddit's records as exports, API listings and ConvoKit write them, in the fields of a dump."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from corpora.layouts.fields import Record, column_key

CONVOKIT_FILE = "utterances.jsonl"
# A record with all the columns of any one of these is Reddit's.
COLUMNS = (
    ("body", "parent_id"),
    ("body", "parent id"),
    ("selftext", "subreddit"),
    ("selftext", "title"),
    ("text", "reply-to"),
    ("text", "reply_to", "root"),
    ("text", "reply_to", "conversation_id", "speaker", "meta"),
)
_OTHER_NAMES = {
    "id": ("comment_id", "name", "post_id", "submission_id"),
    "link_id": ("post_id", "submission_id"),
    "author": ("author_name", "username"),
    "subreddit": ("subreddit_name",),
}
_NAME_PREFIX = re.compile(r"^/?[ur]/")
_API_KINDS = ("Listing", "t1", "t3")


def has_columns(columns: Collection[str]) -> bool:
    return any(all(name in columns for name in needed) for needed in COLUMNS)


def holds_reddit(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    if isinstance(value.get("data"), list):  # an answer of Pushshift's or Arctic Shift's API
        return any(isinstance(record, dict) and has_columns(record) for record in value["data"][:1])
    return ("data" in value and value.get("kind") in _API_KINDS) or has_columns(list(map(column_key, value)))


def is_dump_record(value: Record) -> bool:
    return value.keys() >= {"id", "body", "link_id", "author"} or value.keys() >= {"id", "selftext", "author"}


def api_things(value: Any) -> Iterator[tuple[str | None, Any]]:
    """Each record in a value, however it is wrapped and nested, with its kind if the API gave one."""
    waiting: list[tuple[str | None, Any]] = [(None, value)]
    while waiting:
        kind, value = waiting.pop()
        is_wrapper = isinstance(value, dict) and "id" not in value and kind != "more"
        if isinstance(value, list):
            waiting += [(None, item) for item in reversed(value)]
        elif is_wrapper and ("data" in value or "children" in value):
            waiting.append((value.get("kind"), value.get("data", value.get("children"))))
        else:
            yield kind, value
            if isinstance(value, dict) and isinstance(value.get("replies"), dict | list):
                waiting.append((None, value["replies"]))


def dump_records(value: Any, conversations: dict[str, Any]) -> Iterator[Record]:
    """The posts and comments in a value; an empty record for each that is unreadable."""
    for kind, item in api_things(value):
        if not isinstance(item, dict):
            yield {}
        elif kind != "more":  # a stub, which holds only ids
            record = {
                column_key(name).replace(" ", "_"): None if cell == "" else cell
                for name, cell in item.items()
            }
            if "text" in record and ("reply-to" in record or "reply_to" in record):
                yield _from_convokit(record, conversations)
            elif any(cell is not None for cell in record.values()):
                yield _from_export(record)


def _from_export(record: Record) -> Record:
    for name, others in _OTHER_NAMES.items():
        if name not in record:
            record[name] = next((record[other] for other in others if other in record), None)
    for name in (*_OTHER_NAMES, "parent_id"):
        if isinstance(record.get(name), str):
            record[name] = _NAME_PREFIX.sub("", record[name].strip())
    if record.get("title") is None and "body" in record:
        record["body"] = record["body"] or ""
    return record


def _from_convokit(utterance: Record, conversations: dict[str, Any]) -> Record:
    thread = utterance.get("conversation_id") or utterance.get("root")
    meta, text = utterance.get("meta"), utterance["text"] or ""
    record = {
        "id": utterance.get("id"),
        "author": utterance.get("speaker") or utterance.get("user"),
        "subreddit": meta.get("subreddit") if isinstance(meta, dict) else None,
    }
    parent = utterance.get("reply-to") or utterance.get("reply_to")
    if parent or record["id"] != thread:
        return record | {"link_id": thread, "parent_id": parent, "body": text}
    conversation = conversations.get(str(thread), {})
    return record | {"title": conversation.get("meta", conversation).get("title") or "", "selftext": text}

"""Typed values out of a record: a JSON object or a table row."""

import ast
import json
import re
import reprlib
import warnings
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from typing import Any

from corpora.formats import SPLIT_NAMES, SPLITS
from corpora.source import Malformed
from corpora.text import split_sentences

Record = dict[str, Any]

_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
_PRINTED_LIST = re.compile(rf"\s*\[\s*(?:(?:{_QUOTED.pattern})[\s,]*+)*+\]\s*")


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    return name.strip().lower()


def as_record(value: object) -> Record:
    """The object, with its keys in lower case and without surrounding space."""
    if not isinstance(value, dict):
        raise Malformed(f"found {reprlib.repr(value)}. Write each record as an object, in {{...}}.")
    record = {column_key(name): cell for name, cell in value.items()}
    if len(record) < len(value):
        raise repeated(Counter(map(column_key, value)).most_common(1)[0][0])
    return record


def repeated(name: str) -> Malformed:
    return Malformed(f"two columns are called {name!r}, case and spacing aside. Rename one.")


def wrong_type(name: str, value: object, wanted: str) -> Malformed:
    return Malformed(f'"{name}" is {reprlib.repr(value)}. Make it {wanted}.')


def required(record: Record, name: str) -> Any:
    if name not in record:
        raise Malformed(f'"{name}" is missing. Add it, or remove the record.')
    return record[name]


def text_field(record: Record, name: str) -> str:
    """A string; null counts as empty."""
    value = required(record, name)
    if not isinstance(value, str | None):
        raise wrong_type(name, value, "a string")
    return value or ""


def list_field(record: Record, name: str) -> list[str]:
    """A list of strings, also when it is spelled out in a cell; missing, null or blank counts as empty."""
    value = unpacked(record.get(name))
    if not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
        raise wrong_type(name, value, 'a list of strings, such as ["a", "b"]')
    return list(value)


def list_or_text_field(record: Record, name: str) -> list[str] | str:
    value = unpacked(record.get(name))
    return value if isinstance(value, str) else list_field({name: value}, name)


def records_field(record: Record, name: str) -> list[Record]:
    value = required(record, name)
    if not isinstance(value, list) or not value:
        raise wrong_type(name, value, "a list of one or more objects")
    return list(map(as_record, value))


def persona_field(record: Record, name: str = "persona") -> list[str] | None:
    value = list_or_text_field(record, name)
    return (split_sentences(value) if isinstance(value, str) else list(filter(str.strip, value))) or None


def split_field(record: Record) -> str | None:
    name = text_field(record, "split").strip().lower() if "split" in record else ""
    if name and name not in SPLIT_NAMES:
        raise wrong_type("split", name, f"one of {', '.join(SPLITS)}")
    return SPLIT_NAMES.get(name)


def unpacked(value: Any) -> Any:
    """A CSV cell holds a list as JSON, or as Python or NumPy (which writes no commas) prints it."""
    if value is None or (isinstance(value, str) and not value.strip()):
        return []
    if isinstance(value, str) and _PRINTED_LIST.fullmatch(value):
        with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
            items = list(map(_unquoted, _QUOTED.findall(value)))
            "".join(items).encode()  # an escape may be half of a character
            return items
    return value


def _unquoted(literal: str) -> str:
    try:
        return str(json.loads(literal))
    except ValueError:
        return str(ast.literal_eval(literal))

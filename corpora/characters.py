"""A file of named personas: a table with `character` and `persona`, or a JSON object from name to persona."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpora.errors import InputError
from corpora.layouts.fields import as_record, column_key, persona_field, text_field
from corpora.names import name_key
from corpora.readers import delimited, json_document, reader_of, unit_of
from corpora.source import Malformed, Source
from corpora.text import require_file
from corpora.voice import first_person

_FORMS = 'Give a table with the columns character and persona, or JSON such as {"Ann": "I am a nurse."}.'


def read_characters(path: Path) -> dict[str, list[str]]:
    """Each name, as first written, with its sentences. A character may take several rows."""
    require_file(path)
    source = Source(path, text_column="persona")
    characters: dict[str, tuple[str, list[str]]] = {}
    for place, value in _records(source):
        try:
            record = as_record(value)
            column = "character" if "character" in record else "name"
            if not {column, "persona"} <= record.keys():
                raise Malformed(f"a character's name or persona is missing. {_FORMS}")
            name, sentences = text_field(record, column).strip(), persona_field(record) or []
            if name:
                characters.setdefault(name_key(name), (name, []))[1].extend(sentences)
            elif sentences:
                raise Malformed(f'"{column}" is empty. Write the name on each of its rows.')
        except Malformed as problem:
            raise source.error(place, problem) from None
    if not characters:
        raise InputError(f"{path} holds no personas. {_FORMS}")
    return {name: first_person(list(dict.fromkeys(sentences))) for name, sentences in characters.values()}


def _records(source: Source) -> Iterator[tuple[str, Any]]:
    reader = reader_of(source)
    if not hasattr(reader, "records") or (reader is delimited and not delimited.find_header(source)):
        raise InputError(f"{source.path} has no column called persona. {_FORMS}")
    for number, value in reader.records(source):
        if reader is json_document and isinstance(value, dict) and "persona" not in map(column_key, value):
            yield from ((repr(name), {"name": name, "persona": text}) for name, text in value.items())
        else:
            yield f"{unit_of(reader)} {number}", value

"""INSPIRED: the original table, a row for each utterance, and JSON Lines that are linked to DBpedia."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import Any

from corpora.catalog.dbpedia import resource_id
from corpora.layouts.fields import Record, column_key, list_field, records_field, text_field, wrong_type
from corpora.schema import PARTNER, SELF, Dialogue, Mention, Turn
from corpora.source import Malformed

COLUMNS = ("dialog_id", "speaker", "text", "movies")
GATHERED = "inspired utterances"

_SPEAKERS = {"recommender": SELF, "seeker": PARTNER}


def gathered(records: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    """One record for each dialogue. Those of any other layout pass unchanged."""
    records = iter(records)
    for first in records:
        value, numbered = first[1], chain([first], records)
        if isinstance(value, list) and value and "movie_link" in _columns(value[0]):
            yield from ((number, {GATHERED: utterances}) for number, utterances in numbered)
        elif (columns := _columns(value)).keys() >= set(COLUMNS):
            for _, run in groupby(numbered, lambda row: _cell(row[1], columns["dialog_id"])):
                numbers, rows = zip(*run, strict=True)
                yield numbers[0], {GATHERED: list(rows)}
        else:
            yield from numbered


def _columns(value: Any) -> dict[str, str]:
    return {column_key(name): name for name in value} if isinstance(value, dict) else {}


def _cell(row: Any, column: str) -> Any:
    return row.get(column) if isinstance(row, dict) else None


def to_dialogue(record: Record) -> Dialogue:
    """A speaker's consecutive utterances are one turn."""
    dialogue = Dialogue()
    for speaker, run in groupby(records_field(record, GATHERED), _speaker):
        utterances = list(run)
        text = " ".join(text_field(one, "text").strip() for one in utterances).replace("QUOTATION_MARK", '"')
        items = list(chain(*map(_mentions, utterances)))
        dialogue.add(Turn(speaker, text, is_response=speaker == SELF, items=items))
    return dialogue


def _speaker(utterance: Record) -> str:
    name = "role" if "role" in utterance else "speaker"
    if (role := text_field(utterance, name).strip().lower()) not in _SPEAKERS:
        raise wrong_type(name, role, "RECOMMENDER or SEEKER")
    return _SPEAKERS[role]


def _mentions(utterance: Record) -> list[Mention]:
    if "movie_link" not in utterance:  # the table has titles and no ids
        titles = filter(None, map(str.strip, text_field(utterance, "movies").split(";")))
        return [Mention(title, title) for title in titles]
    links, names = list_field(utterance, "movie_link"), list_field(utterance, "movie_name")
    if len(links) != len(names):
        raise Malformed('"movie_link" and "movie_name" differ in length. Give a name for each link.')
    return list(map(Mention, map(resource_id, links), names))

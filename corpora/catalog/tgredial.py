"""TG-ReDial's list of movies. It has the file name of ReDial's, and a column that comes twice."""

import csv
from pathlib import Path

from corpora.catalog.item import Item
from corpora.catalog.tables import distinct_items
from corpora.errors import InputError
from corpora.source import Source
from corpora.text import numbered_lines

_HEADER = "global_id,moviename,db_id,db_id"
_NO_YEAR = "(0)"


def is_tgredial(path: Path) -> bool:
    return (
        path.suffix == ".csv"
        and path.is_file()
        and [line.strip().lower() for line in Source(path).head[:1]] == [_HEADER]
    )


def read_tgredial(path: Path) -> list[Item]:
    """By Douban's id, which is the one that the dialogues give."""
    items = []
    for number, line in list(numbered_lines(path))[1:]:
        if not any(cells := [cell.strip() for cell in next(csv.reader([line.replace("\r", "")]))]):
            continue
        if len(cells) != len(_HEADER.split(",")) or not all(cells):
            raise InputError(
                f"{path}, line {number}: a movie needs a number, a title and its id twice. Correct it."
            )
        items.append(Item(cells[2], cells[1].removesuffix(_NO_YEAR)))
    return list(distinct_items(items, str(path)))

"""CSV and TSV with a header row. Every cell is text, so "NA" and "007" stay as they are."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import polars as pl

from corpora.errors import InputError
from corpora.layouts.fields import column_key, repeated
from corpora.layouts.registry import KNOWN_COLUMNS, find_layout, read_records, unknown_columns
from corpora.source import Source
from corpora.text import MAX_LINE, line_blocks

_DELIMITERS = ",;\t|"
_HEADER_SEARCH_ROWS = 20
_QUOTING = 'Put quotation marks around a cell that holds a separator or a ", and write that " twice.'


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    names: list[str]
    is_padded: bool  # typed as "id, text": the space after a separator belongs to no cell

    @property
    def known_columns(self) -> int:
        return len(KNOWN_COLUMNS.intersection(self.names))


def recognises(source: Source) -> bool:
    if source.suffix in (".csv", ".tsv"):
        return True
    header = find_header(source)
    if header is None or len(header.names) < 2:
        return False
    # "Text, please" is a reply, so a comma needs more evidence than a tab.
    return header.delimiter == "\t" or header.known_columns > 1 or source.text_column is not None


def read(source: Source) -> Iterator[pl.DataFrame]:
    return read_records(source, "line", records(source))


def records(source: Source) -> Iterator[tuple[int, dict[str, str]]]:
    if not source.head:
        return iter(())
    header = find_header(source)
    if header is None:
        raise _no_header(source)
    return _records(source, header)


def _records(source: Source, header: _Header) -> Iterator[tuple[int, dict[str, str]]]:
    names = header.names
    firsts = {name: at for at, name in reversed(list(enumerate(names)))}
    twins = [(firsts[name], at) for at, name in enumerate(names) if name and firsts[name] < at]
    unnamed = [position for position, name in enumerate(names) if not name]
    width = max((position + 1 for position, name in enumerate(names) if name), default=0)
    is_empty = True
    for line, cells in _rows(source, header.delimiter, header.is_padded):
        if line <= header.line or not any(map(str.strip, cells)):
            continue
        if len(cells) < width or any(cells[len(names) :]):
            raise source.error(
                f"line {line}",
                f"the row has {len(cells)} cells and the header has {len(names)}. "
                f"{_QUOTING} If the file is cut off, copy it again.",
            )
        for first, second in twins:
            if cells[first] != cells[second]:  # a plain copy does no harm
                raise source.error(f"line {header.line}", repeated(names[first]))
        record = dict(zip(names, cells, strict=False))
        if unnamed:
            record.pop("", None)  # a row may stop short of the last separators
            record |= {f"column {at + 1}": cells[at] for at in unnamed if at < len(cells) and cells[at]}
        is_empty = False
        yield line, record
    if is_empty:
        raise InputError(f"{source.path} has a header and no rows. Add rows under it.")


def _rows(source: Source, delimiter: str, is_padded: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on."""
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
    lines = (line for block in line_blocks(source.path) for line in io.StringIO(block, newline=""))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=is_padded, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise source.error(
            f"line {line}",
            f"a quoted cell is not closed properly ({error}). {_QUOTING} "
            "If the file is cut off, copy it again.",
        ) from None


def _delimiters(source: Source) -> str:
    """The likeliest comes first, and wins when the header has one column."""
    return (
        "\t" + _DELIMITERS.replace("\t", "") if "tsv" in (source.format, source.suffix[1:]) else _DELIMITERS
    )


def find_header(source: Source) -> _Header | None:
    headers = filter(None, (_header_with(source, delimiter) for delimiter in _delimiters(source)))
    return max(
        headers, key=lambda header: (header.known_columns, -header.line, len(header.names)), default=None
    )


def _header_with(source: Source, delimiter: str) -> _Header | None:
    """The first row with columns that we can read, unless the rows above look like data and not a title."""
    widest_above = 0
    with suppress(InputError):  # under the wrong delimiter, sound quoting looks broken
        for line, cells in islice(_rows(source, delimiter), _HEADER_SEARCH_ROWS):
            names = list(map(column_key, cells))
            filled = sum(map(bool, names))
            if filled > widest_above and find_layout(source, names):
                is_padded = len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:])
                return _Header(line, delimiter, names, is_padded)
            if not filled:
                widest_above = 0
            elif not names[0].startswith(("#", "sep=")):
                widest_above = max(widest_above, filled)
    return None


def _no_header(source: Source) -> InputError:
    delimiter = max(_delimiters(source), key=source.head[0].count)
    rows = (row for row in _rows(source, delimiter) if any(map(str.strip, row[1])))
    line, cells = next(rows, (1, []))
    return source.error(f"line {line}", unknown_columns(source, list(map(column_key, cells))))

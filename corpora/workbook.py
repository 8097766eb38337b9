"""An Excel workbook as the CSV that Excel would save, so that one reader serves both."""

import csv
import io
import warnings
from collections.abc import Iterator, Sequence
from datetime import datetime, time
from functools import lru_cache
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from corpora.errors import InputError
from corpora.names import listed

SUFFIXES = (".xlsx", ".xlsm")
MOST_BYTES, MOST_CELLS = 1_000_000_000, 20_000_000  # unpacked; with the blank cells between others

_MOST_PACKED = 200  # times; real sheets shrink about tenfold


def workbook_text(path: Path) -> str:
    state = path.stat()
    return _converted(path, (state.st_mtime_ns, state.st_size))


@lru_cache(maxsize=1)  # finding the header reads the start several times
def _converted(path: Path, _state: object) -> str:
    from openpyxl import load_workbook

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            unpacked = sum(entry.file_size for entry in ZipFile(file).infolist())
            if unpacked > min(MOST_BYTES, _MOST_PACKED * path.stat().st_size):
                raise InputError(f"{path} unpacks to {unpacked:,} bytes, which is too much. Save it as CSV.")
            typed, stored = (load_workbook(file, read_only=True, data_only=own) for own in (False, True))
            texts = {
                sheet.title: _as_csv(path, _rows(path, sheet, stored[sheet.title]))
                for sheet in typed.worksheets
                if sheet.sheet_state == "visible"
            }
    except (InputError, PermissionError):
        raise
    except Exception as error:  # the library lets those of zipfile and the XML parser through
        raise InputError(f"{path} is damaged, locked or no workbook ({error}). Save it again.") from None
    filled = {title: text for title, text in texts.items() if text.strip()}
    if len(filled) > 1:
        raise InputError(f"{path} has several sheets: {listed(list(filled))}. Hide all but the one to read.")
    return next(iter(filled.values()), "")


def _rows(path: Path, typed: Any, stored: Any) -> Iterator[Sequence[Any]]:
    """With each formula's result. The `stored` view is read only as far as there are formulas."""
    for sheet in (typed, stored):
        sheet.reset_dimensions()  # writers often record wrong ones
    results = enumerate(stored.iter_rows())
    for number, row in enumerate(typed.iter_rows()):
        if formulas := [at for at, cell in enumerate(row) if cell.data_type == "f"]:
            row = next(own for at, own in results if at == number)
        for cell in map(row.__getitem__, formulas):
            if cell.value is None and cell.data_type != "str":
                raise InputError(
                    f"{path}, cell {cell.coordinate}: the formula has no stored result. Open and save the "
                    "workbook or, if it is text that begins with =, save it as CSV."
                )
        yield row


def _as_csv(path: Path, cells: Iterator[Sequence[Any]]) -> str:
    rows, width, text = list[list[str]](), 1, io.StringIO()
    for row in cells:
        if (width := max(width, len(row))) * (len(rows) + 1) > MOST_CELLS:
            raise InputError(f"{path} spans more than {MOST_CELLS:,} cells. Clear any stray ones.")
        rows.append(list(map(_shown, row)))
    csv.writer(text).writerows(row + [""] * (width - len(row)) if any(row) else [] for row in rows)
    return text.getvalue()


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int):  # a format of zeros pads an id such as 007
        return str(value).zfill(0 if cell.number_format.strip("0") else len(cell.number_format))
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return "" if value is None else str(value).replace("_x000D_", "\r")  # as Excel escapes it

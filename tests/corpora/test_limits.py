"""Input past the stated limits is refused quickly, in a process with little memory and time."""

import bz2
import gzip
import subprocess
import sys
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

MEGABYTE = 1 << 20

# The cap is on top of what the imports take. CPU time, so that a busy machine changes nothing.
CAPPED = """
import resource, sys, psutil
import corpora.ingest, openpyxl
from retriever.cli import main
resource.setrlimit(resource.RLIMIT_DATA, (psutil.Process().memory_info().data + (1 << 30),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
main()
"""


def inflating(start, part, pack=gzip.compress):
    """To 8 GB."""
    return lambda path: path.write_bytes(pack(start) + pack(part * (MEGABYTE // len(part))) * 8192)


def plain(content):
    return lambda path: path.write_text(content)


def workbook(path):
    with ZipFile(path, "w", ZIP_DEFLATED) as file:
        file.writestr("xl/sharedStrings.xml", b"a" * 50 * MEGABYTE)


def parquet(path):
    """One cell, 20,000 times."""
    cells = pa.DictionaryArray.from_arrays([0] * 20_000, ["a" * 500_000])
    pq.write_table(pa.table({"text": cells}), path, store_schema=False)


CASES = {
    "line.txt.gz": (inflating(b"hi\n", b"a"), "the line is longer"),
    "blank.txt.gz": (inflating(b"hi\n", b"\n"), "unpacks to"),
    "lines.txt.bz2": (inflating(b"", b"hi\n", bz2.compress), "unpacks to"),
    "cell.csv.gz": (inflating(b'text\n"', b"a\n"), "line 2"),
    "lists.json.gz": (inflating(b"[", b"[],"), "unpacks to"),
    "turns.txt.gz": (inflating(b"1 your persona: i ski.\n", b"2 hi\tho\n"), "line"),
    "comments.ndjson.gz": (
        inflating(b'{"id": "a", "author": "b", "body": "c", "parent_id": "t3_p", "link_id": "t3_p"}\n', b"a"),
        "unpacks to",
    ),
    "deep.json": (plain("[" * 500_000), "nested too deeply"),
    "deep.jsonl": (plain('{"text": "a", "more": ' + "[" * 400_000 + "\n"), "nested too deeply"),
    "deep.csv": (plain("context,response\n" + "[" * 400_000 + "]" * 400_000 + ",\n"), "line 2"),
    "book.xlsx": (workbook, "unpacks to"),
    "cells.parquet": (parquet, "unpacks to"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")
@pytest.mark.parametrize("name", CASES)
def test_a_file_past_the_limits_is_refused(tmp_path, name):
    make, cause = CASES[name]
    make(tmp_path / name)
    command = [sys.executable, "-c", CAPPED, "ingest", name, "-o", "corpus"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and f"Error: {name}" in done.stderr and cause in done.stderr, done.stderr[
        -500:
    ]
    assert not (tmp_path / "corpus").exists()

"""Text out of a plain or compressed file, in bounded memory, with errors that name the file."""

import re
from collections.abc import Iterator
from pathlib import Path

from webencodings import IncrementalDecoder
from xopen import xopen

from corpora import workbook
from corpora.errors import InputError

MAX_LINE = 1_000_000
MOST_PACKED = 300  # times; text shrinks about fivefold, and dialogues that repeat their history fiftyfold
_ALWAYS_UNPACKED = 16 << 20
_BLOCK_BYTES = 1 << 20
_SAVE_AS_UTF8 = "If it is text, save it as UTF-8; if it is a spreadsheet, as .xlsx or CSV UTF-8."
_SENTENCE_BREAK = re.compile(
    r"(?<=[.!?])(?<!\b[DM]r\.)(?<!\bMs\.)(?<!\bMrs\.)(?<!\bSt\.)(?<!\.[a-z]\.)\s+(?![\s.!?])|(?<=[。！？])|\n",
    re.IGNORECASE,
)


def read_lines(path: str | Path) -> list[str]:
    """The stripped lines of a small file, such as a persona, without the blank ones."""
    lines = [line.strip() for _, line in numbered_lines(Path(path))]
    if not lines:
        raise InputError(f"{path} is empty. Write one sentence a line.")
    return lines


def split_sentences(text: str) -> list[str]:
    """Cut a persona that was written as a paragraph."""
    return [sentence for part in _SENTENCE_BREAK.split(text) if (sentence := part.strip())]


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Every line that is not blank, with its line number."""
    lines = (line for block in line_blocks(path) for line in split_lines(block))
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def split_lines(block: str) -> list[str]:
    """Unlike `str.splitlines`, this leaves U+2028, form feeds and the like inside their line."""
    return block.replace("\r\n", "\n").removesuffix("\n").split("\n")


def line_blocks(path: Path) -> Iterator[str]:
    """The text in pieces that hold whole lines."""
    rest, lines_done = "", 0
    ends_with_cr = None
    for chunk in text_chunks(path):
        if ends_with_cr is None:  # as old Macs save; in any other file a lone CR belongs to the text
            ends_with_cr = "\n" not in chunk and "\r" in chunk
        text = rest + (chunk.replace("\r", "\n") if ends_with_cr else chunk)
        _check_line_lengths(path, text, lines_done)
        block, newline, rest = text.rpartition("\n")
        if newline:
            lines_done += block.count("\n") + 1
            yield block + newline
    if rest:
        yield rest


def text_chunks(path: Path) -> Iterator[str]:
    """The text in pieces that end anywhere."""
    if path.suffix.lower() in workbook.SUFFIXES:
        require_file(path)
        text = workbook.workbook_text(path)
        yield from (text[start : start + _BLOCK_BYTES] for start in range(0, len(text) + 1, _BLOCK_BYTES))
        return
    decoder = IncrementalDecoder("utf-8", "strict")  # or UTF-16, if a byte-order mark says so
    line = 1
    for data in byte_chunks(path):
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            raise InputError(
                f"{path}, line {line}: this is not UTF-8 text, or it is cut off. {_SAVE_AS_UTF8}"
            ) from None
        if "\0" in text:
            line += text.count("\n", 0, text.index("\0"))
            raise InputError(f"{path}, line {line}: this is binary data, not UTF-8 text. {_SAVE_AS_UTF8}")
        line += text.count("\n")
        yield text


def require_file(path: Path) -> None:
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if not path.is_file():  # a pipe would lose the lines that are read to recognise its format
        raise InputError(f"{path} is a folder, pipe or device. Give an ordinary file.")


def refuse_bomb(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > max(_ALWAYS_UNPACKED, MOST_PACKED * packed):
        raise InputError(
            f"{path} unpacks to more than {MOST_PACKED} times its size, as a decompression bomb does. "
            "If you trust it, save it without compression."
        )


def byte_chunks(path: Path, size: int = _BLOCK_BYTES) -> Iterator[bytes]:
    """The decompressed bytes, ending with an empty chunk."""
    require_file(path)
    try:
        with path.open("rb") as packed, xopen(packed, "rb", threads=0) as file:
            unpacked = 0
            while data := file.read(size):
                refuse_bomb(path, packed.tell(), unpacked := unpacked + len(data))
                yield data
    except InputError:
        raise
    except PermissionError:
        raise InputError(f"{path} can't be read: permission denied. Check its permissions.") from None
    except Exception as error:  # each decompressor that xopen may pick has its own error class
        raise InputError(f"{path} is cut off or damaged ({error}). Copy or download it again.") from None
    yield b""


def _check_line_lengths(path: Path, text: str, lines_done: int) -> None:
    start = 0
    while len(text) - start > MAX_LINE:
        last_break = text.rfind("\n", start, start + MAX_LINE + 1)
        if last_break < 0:
            line = lines_done + text.count("\n", 0, start) + 1
            raise InputError(
                f"{path}, line {line}: the line is longer than {MAX_LINE:,} characters. "
                "Put one reply or record on each line."
            )
        start = last_break + 1

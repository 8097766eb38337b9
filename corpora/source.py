"""One input file, as the readers see it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

from corpora import workbook
from corpora.artifacts import Artifact
from corpora.errors import InputError
from corpora.formats import SPLIT_NAMES
from corpora.text import text_chunks

_COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
_HEAD_LINES = 20
_OFFICIAL_NAME = re.compile(
    r"(?:(?P<split>train|valid|test)|personachat)_(?:none_(?:original|revised)"
    r"|(?:self|other|both)_(?P<variant>original|revised))(?:_no_cands)?\.(?:txt|json)"
)


class Malformed(Exception):
    """A problem and its remedy, raised where the file and line are not known. See `Source.error`."""


@dataclass(frozen=True)
class Source:
    path: Path
    format: str | None = None
    text_column: str | None = None

    def error(self, place: str, problem: object) -> InputError:
        return InputError(f"{self.path}, {place}: {problem}")

    @property
    def name(self) -> str:
        """The file name in lower case, without a compression suffix."""
        name = Path(self.path.name.lower())
        return name.stem if name.suffix in _COMPRESSIONS else name.name

    @property
    def suffix(self) -> str:
        """A workbook is read as CSV."""
        suffix = Path(self.name).suffix
        return ".csv" if suffix in workbook.SUFFIXES else suffix

    @property
    def official_split(self) -> str | None:
        return self._official_name("split")

    @property
    def named_split(self) -> str | None:
        """The first split that is a word of the file's name, as in those of the published sets."""
        return next(filter(None, map(SPLIT_NAMES.get, re.split(r"[._-]", self.name))), None)

    @property
    def persona_variant(self) -> str | None:
        return self._official_name("variant")

    @cached_property
    def head(self) -> list[str]:
        """The first lines that are not blank, to recognise the format by. The last may be cut short."""
        text = next(text_chunks(self.path))
        return [
            line for line in re.split(r"[\r\n]+", text, maxsplit=_HEAD_LINES)[:_HEAD_LINES] if line.strip()
        ]

    def _official_name(self, part: str) -> str | None:
        match = _OFFICIAL_NAME.fullmatch(self.name)
        return match[part] if match else None


def source_path(source: Source | Artifact) -> Path:
    return source.path if isinstance(source, Source) else source.folder


def file_names(sources: Sequence[Source | Artifact]) -> list[str]:
    """Of the files, and of those that the corpora were made from."""
    named = (
        [source.path.name] if isinstance(source, Source) else source.info["sources"] for source in sources
    )
    return list(chain(*named))

"""Parsing that JSON and JSON Lines share."""

import json
import re
from typing import Any

from corpora.source import Source

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)  # NaN is how pandas writes a missing value


def parse_json(source: Source, text: str, line: int = 1) -> Any:
    """Parse `text`, which starts on `line` of the file."""
    try:
        value = _DECODER.decode(text)
        if _SURROGATE.search(text):
            json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise source.error(
            f"line {line + error.lineno - 1}",
            f"this is not valid JSON ({error.msg}: column {error.colno}). "
            "Correct it or, if the file is cut off, copy it again.",
        ) from None
    except UnicodeEncodeError as error:
        half = ascii(error.object[error.start])
        raise source.error(f"from line {line}", f"{half} is half of a character. Remove it.") from None
    except (RecursionError, ValueError):
        raise source.error(
            f"from line {line}", "the JSON is nested too deeply or holds an enormous number. Simplify it."
        ) from None
    return value

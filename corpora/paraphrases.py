"""Other wordings of persona sentences, for training."""

import csv
import re
from pathlib import Path

from corpora.errors import InputError
from corpora.repeats import wording_key
from corpora.text import numbered_lines

_LONGEST_LINE = 100_000
_KEY = re.compile(r"[0-9a-f]{16}")


def read_paraphrases(path: Path) -> dict[str, list[str]]:
    """A line holds a sentence, or its `wording_key`, and then its other wordings, with tabs between."""
    paraphrases: dict[str, list[str]] = {}
    for number, line in numbered_lines(path):
        if len(line) > _LONGEST_LINE:
            raise InputError(
                f"{path}, line {number}: it has more than {_LONGEST_LINE:,} characters. Split it."
            )
        sentence, *others = map(str.strip, next(csv.reader([line.replace("\r", " ")], delimiter="\t")))
        if any(others):
            key = sentence if _KEY.fullmatch(sentence) else wording_key(sentence)
            paraphrases.setdefault(key, []).extend(filter(None, others))
        elif sentence and not others and paraphrases:
            raise InputError(f"{path}, line {number}: there is no tab. Put one after the sentence.")
    if not paraphrases:
        raise InputError(f"{path} holds no paraphrases. Write a sentence, a tab and another wording a line.")
    return paraphrases

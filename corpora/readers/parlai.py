"""ParlAI's text format, as PERSONA-CHAT and ConvAI2 use it.

Lines are numbered from 1 in each dialogue. Persona lines come first, then exchanges:
`N message<TAB>response[<TAB>reward<TAB>candidate|candidate|...]`.
"""

import re
from collections.abc import Iterator

import polars as pl

from corpora.schema import PARTNER, SELF, Dialogue, Turn, to_batches
from corpora.source import Malformed, Source
from corpora.text import numbered_lines

_SILENCE = "__SILENCE__"
_OWNERS = {"your": SELF, "partner's": PARTNER}
_LINE = re.compile(r"([0-9]{1,9}) (?:(your|partner's) persona:)?(.*)")
_CUT_OFF = "If the file is cut off, copy or download it again."


def recognises(source: Source) -> bool:
    if source.official_split and source.suffix == ".txt":
        return True
    if source.suffix in (".csv", ".tsv"):
        return False
    lines = [_LINE.fullmatch(line) for line in source.head]
    if any(line and line[2] for line in lines):
        return True
    # Without personas, only the numbering and the tabs tell it from replies that start with a number.
    numbers = [line[1] for line in lines if line and "\t" in line[3]]
    return 2 * len(numbers) > len(lines) and numbers[:2] in (["1"], ["1", "1"], ["1", "2"])


def read(source: Source) -> Iterator[pl.DataFrame]:
    return to_batches(_dialogues(source))


def _dialogues(source: Source) -> Iterator[Dialogue]:
    dialogue = Dialogue(source.official_split)
    personas: dict[str, list[str]] = {}
    position = line_number = 0
    try:
        for line_number, line in numbered_lines(source.path):  # noqa: B007 (the handler reads it)
            number, owner, text = _parse(line, position)
            if number == 1 and position:
                yield _finished(dialogue)
                dialogue, personas = Dialogue(source.official_split), {}
            position = number
            if not owner:
                _add_exchange(dialogue, text, personas)
            elif dialogue.turns:
                raise Malformed("a persona line follows the first turn. Number each dialogue from 1.")
            else:
                personas.setdefault(_OWNERS[owner], []).append(text.strip())
        if position:
            yield _finished(dialogue)
    except Malformed as problem:
        raise source.error(f"line {line_number}", problem) from None


def _parse(line: str, previous: int) -> tuple[int, str | None, str]:
    match = _LINE.fullmatch(line)
    if not match or int(match[1]) not in (1, previous + 1):
        expected = f"{previous + 1} or 1" if previous else "1"
        raise Malformed(
            f"this line of ParlAI text should start with {expected} and a space. Correct it, "
            f"or pass `--format text` for a list of replies. {_CUT_OFF}"
        )
    return int(match[1]), match[2], match[3]


def _add_exchange(dialogue: Dialogue, text: str, personas: dict[str, list[str]]) -> None:
    message, response, _reward, listed, *_ = [*map(str.strip, text.split("\t")), "", "", ""]
    if not response:
        raise Malformed(f"the message has no response after a tab. {_CUT_OFF}")
    candidates = listed.split("|") if listed else None
    if candidates and response not in candidates:
        raise Malformed(f"the candidates lack the response. {_CUT_OFF}")
    if not candidates and dialogue.turns and dialogue.turns[-1].candidates:
        raise Malformed(f"the line has no candidates, unlike the one before. {_CUT_OFF}")
    if message != _SILENCE:
        dialogue.add(Turn(PARTNER, message, personas.get(PARTNER), is_response=PARTNER in personas))
    if response != _SILENCE:
        dialogue.add(Turn(SELF, response, personas.get(SELF), candidates, is_response=True))


def _finished(dialogue: Dialogue) -> Dialogue:
    if not dialogue.turns:
        raise Malformed(f"a dialogue ends before its first turn. {_CUT_OFF}")
    return dialogue

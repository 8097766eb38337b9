"""Arguments and options that several commands share."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from corpora.errors import InputError
from corpora.formats import FORMATS, SPLITS
from retriever.models.config import Device

Data = Annotated[
    list[Path], Argument(metavar="DATA...", help="Corpus folders, or files that `ingest` reads.")
]
Index = Annotated[Path, Argument(metavar="INDEX", help="A folder made by `retriever index`.")]
Output = Annotated[
    Path, Option("--output", "-o", help="A new or empty folder, or an earlier one to replace.")
]
Format = Annotated[str | None, Option(help=f"One of {', '.join(FORMATS)}. Recognised if left out.")]
TextColumn = Annotated[str | None, Option(help="The column of a reply bank that holds the replies.")]
ModelPath = Annotated[str | None, Option("--model", help="A model folder. The shipped model if left out.")]
Persona = Annotated[list[str] | None, Option(metavar="SENTENCE", help="A persona sentence. Repeat for more.")]
PersonaFile = Annotated[Path | None, Option(help="A text file with one persona sentence a line.")]
Personas = Annotated[
    Path | None, Option(metavar="FILE", help="Named personas: a table with character and persona columns.")
]
Character = Annotated[
    str | None, Option(metavar="NAME", help="Speak as this character, with its stored persona and its lines.")
]
Where = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN=VALUE",
        help="Only replies or items with this value; repeat for several. Items take ranges: 'price<=20'.",
    ),
]
Catalog = Annotated[
    Path | None,
    Option(metavar="PATH", help="Items: a table with id and title, or a folder with triples and reviews."),
]
Profile = Annotated[
    list[str] | None,
    Option(metavar="SENTENCE", help="A sentence about the user, for items and goals. Repeat for more."),
]
Situation = Annotated[str | None, Option(metavar="TEXT", help="Such as the time and the place.")]
Goals = Annotated[
    list[str] | None,
    Option(
        "--goal", metavar="KIND(TOPIC)", help="Lead to this, as in 'Recommend(Dune)'. Repeat for a sequence."
    ),
]
Facts = Annotated[
    list[str] | None,
    Option(
        "--fact", metavar="SUBJECT|PREDICATE|OBJECT", help="A fact that replies may state. Repeat for more."
    ),
]
Knowledge = Annotated[
    Path | None, Option(metavar="FILE", help="Facts: a table with subject, predicate and object.")
]
Language = Annotated[str | None, Option(metavar="en|zh", help="Of the replies. The user's if left out.")]
Turns = Annotated[list[str], Argument(metavar="TURN...", help="Oldest first; the last is the partner's.")]
AllowRepeats = Annotated[bool, Option("--allow-repeats", help="A reply may repeat an earlier turn.")]
SpeakPersona = Annotated[
    bool, Option("--speak-persona", help="A persona sentence that is asked about may itself be the reply.")
]
Precise = Annotated[
    bool, Option("--precise", help="A second model re-ranks too: slower, and more often right.")
]
PreciseModel = Annotated[Path | None, Option(metavar="MODEL", help="As --precise, with a model of your own.")]
OnDevice = Annotated[Device, Option("--device", help="`cuda` encodes and searches on the GPU.")]
Guard = Annotated[
    bool, Option(help="Leave out replies that contradict the persona, and put echoes and duplicates last.")
]
Temperature = Annotated[
    float, Option(help="Above 0, draw among the good replies; 1 follows the model's odds.")
]
Seed = Annotated[int | None, Option(help="Makes the draws of --temperature repeatable.")]
MinConfidence = Annotated[float, Option(help="From 0 to 1. Say no reply whose confidence is lower.")]
Fallback = Annotated[str | None, Option(metavar="LINE", help="What to say when there is no reply to give.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON, and nothing else, on stdout.")]
Corpus = Annotated[Path, Argument(metavar="CORPUS", help="A corpus folder of Reddit data.")]
Mined = Annotated[Path | None, Option("--corpus", help="A folder made by `retriever mine`, for --author.")]
Author = Annotated[str | None, Option(metavar="ID", help="Take the persona of this author in --corpus.")]
Split = Annotated[str | None, Option(help=f"Label all of it as one of {', '.join(SPLITS)}.")]
Deny = Annotated[Path | None, Option(help="A file of u/NAME and r/NAME lines: Reddit data to leave out.")]
KeyFile = Annotated[
    Path | None, Option(help="The secret behind authors' pseudonyms. One in your config folder if left out.")
]
Workers = Annotated[
    int | None, Option(min=1, max=1024, help="Processes for Reddit data; one a core if left out.")
]
Ray = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Run on this Ray cluster, whose nodes can all reach the output."),
]


def filter_from(pairs: list[str] | None) -> dict[str, Any]:
    where: dict[str, Any] = {}
    for pair in pairs or ():
        if not (match := re.fullmatch(r"(.*?)(<=|>=|!=|<|>|=)(.*)", pair, re.DOTALL)):
            raise InputError(f"--where {pair!r} has no value. Write it as COLUMN=VALUE.")
        column, test, value = match[1].strip().lower(), match[2], match[3]
        wanted = where.setdefault(column, [] if test == "=" else {})
        if isinstance(wanted, list) != (test == "=") or (test[0] in "<>" and test in wanted):
            raise InputError(
                f"--where {pair!r} clashes with another on {column!r}. Give values, or one range."
            )
        if test[0] in "<>":
            wanted[test] = value
        else:
            (wanted if test == "=" else wanted.setdefault(test, [])).append(value)
    return where


def persona_from(
    sentences: list[str] | None, file: Path | None, corpus: Path | None, author: str | None
) -> list[str]:
    if (corpus is None) != (author is None):
        raise InputError("A mined persona needs both --corpus and --author.")
    found = []
    if corpus and author is not None:
        from corpora.personas import read_persona

        found += read_persona(corpus, author)
    if file:
        from corpora.text import read_lines

        found += read_lines(file)
    return found + (sentences or [])


def knowledge_from(facts: list[str] | None, file: Path | None) -> list[Sequence[str]] | None:
    triples: list[Sequence[str]] = [fact.replace("｜", "|").split("|", 2) for fact in facts or ()]
    if file:
        from corpora.catalog.tables import read_triples

        if not (read := read_triples(file)):
            raise InputError(f"{file} holds no facts. Give rows of subject, predicate and object.")
        triples += read
    return triples or None


def precise_from(precise: bool, model: Path | None) -> bool | str:
    return str(model) if model else precise


def require_fallback(min_confidence: float, fallback: str | None) -> None:
    if min_confidence and fallback is None:
        raise InputError("--min-confidence needs a line to say below it. Give --fallback.")

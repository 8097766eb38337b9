"""Every command that needs no network, from its start to its end, on a tiny, a usual and a tenfold input."""

import csv
import json
import shlex
from contextlib import chdir
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import typer
from xopen import xopen

from benchmarks.common import Data, report, run_retriever
from benchmarks.interfaces import unseen_lines

SCALES = (1, 30, 300)

# Each with the rows that it gets at scale 1. Later ones use what earlier ones wrote.
COMMANDS = {
    "ingest bank.csv -o corpus": 30,
    "screen bank.csv": 30,
    "index bank.csv -o index": 30,
    "add index more.csv": 3,
    "remove index --where shelf=0": 3,
    "compact index": 30,
    "info index": 30,
    "chat index": 1,
    "train chats.jsonl --init default --epochs 1 -o model": 10,
    "eval chats.jsonl --candidates 10": 10,
    "mine RC.ndjson -o mined": 300,
    "personas mined": 300,
    "classifier sentences.txt --reddit mined -o classifier": 90,
    "erase mined {author}": 300,
    "rec items 'A funny film' --catalog items.csv": 30,
    "rec train films.jsonl --catalog {data}/redial/movies_with_mentions.csv --epochs 1 -o head": 3,
    "rec eval films.jsonl --model head": 3,
}
FIXED = ("--help", "rec templates", "demo")


def write_inputs(data: Path, lines: list[str], scale: int) -> str:
    """Into the working folder. Returns one of the comments' authors."""
    bank, more = lines[: 30 * scale], lines[-3 * scale :]
    for name, header, texts in (("bank", "text", bank), ("more", "text", more), ("items", "title", bank)):
        with Path(f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            rows = ((f"{name}{number}", text, number % 10) for number, text in enumerate(texts))
            csv.writer(file).writerows([("id", header, "shelf"), *rows])
    chats = ({"history": bank[at : at + 2], "response": bank[at + 2]} for at in range(0, len(bank), 3))
    Path("chats.jsonl").write_text("\n".join(map(json.dumps, chats)))
    Path("sentences.txt").write_text("\n".join(lines[: 90 * scale]), encoding="utf-8")
    for name, source, count in (
        ("films.jsonl", "redial/train_data.jsonl", 3),
        ("RC.ndjson", "reddit/RC_college.zst", 300),
    ):
        with xopen(data / source) as file:
            records = list(islice(file, count * scale))
        Path(name).write_text("".join(records), encoding="utf-8")
    return next(name for line in records if (name := json.loads(line)["author"]) != "[deleted]")


def main(data: Data) -> None:
    data, lines = data.absolute(), list(unseen_lines(data))
    for command in FIXED:
        report(command, seconds=run_retriever(*command.split(), typed="Hello!\n").seconds)
    for scale in SCALES:
        with TemporaryDirectory() as folder, chdir(folder):
            author = write_inputs(data, lines, scale)
            for command, rows in COMMANDS.items():
                arguments = [word.format(data=data, author=author) for word in shlex.split(command)]
                run = run_retriever(*arguments, typed="\n".join(lines[-scale:]))
                report(command, rows=rows * scale, seconds=run.seconds, peak_mb=run.peak_mb)


if __name__ == "__main__":
    typer.run(main)

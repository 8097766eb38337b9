import re
import shlex
import shutil

import pytest
from xopen import xopen

from retriever.models.files import SHOP, STARTER_REPLIES

# These set up a checkout, install the package or need the data's own host.
NOT_RUN = ("make ", ". .venv", "pip ", "retriever download")


def follow(terminal, page):
    """Do as the page says. A `text` block is a part of what the command before it prints."""
    printed, count = "", 0
    for before, kind, block in re.findall(r"(.*)\n\n```(\w+)\n((?s:.*?))```", page.read_text("utf-8")):
        if kind == "csv":
            (terminal.folder / re.findall(r"`(\S+\.csv)`", before)[0]).write_text(block)
        elif kind == "text":
            assert block.strip() in printed
        lines = {"sh": block.splitlines(), "python": [f"python -c {shlex.quote(block)}"]}.get(kind, [])
        for line in (line for line in lines if not line.startswith(NOT_RUN)):
            printed, count = terminal(line), count + 1
            assert printed.strip(), line
    return count


def write_chats(folder, lines):
    """Stand-ins for ConvAI2's files."""
    folder.mkdir(parents=True)
    chats = [
        "1 your persona: {}\n2 {}\t{}\n3 {}\t{}\n".format(*lines[at : at + 5]) for at in range(0, 250, 5)
    ]
    (folder / "train_self_original.txt").write_text("".join(chats[:30]))
    (folder / "valid_self_original.txt").write_text("".join(chats[30:]))


def test_the_readme(terminal, repository, starter_replies, dump):
    write_chats(terminal.folder / "data/convai2", starter_replies)
    shutil.copytree(repository / "examples", terminal.folder / "examples")
    for folder in (SHOP, STARTER_REPLIES.parent):
        shutil.copytree(folder, terminal.folder / "retriever/data" / folder.name)
    records = dump.read_text().splitlines(keepends=True)
    for name, are_posts in (("RC_2019-01.zst", False), ("RS_2019-01.zst", True)):
        with xopen(terminal.folder / name, "w") as file:
            file.writelines(record for record in records if ('"title"' in record) == are_posts)
    assert terminal("retriever demo").strip()
    assert follow(terminal, repository / "README.md") >= 12


@pytest.mark.parametrize("terminal", ["from_git"], indirect=True)
def test_the_tutorial_demo_and_training_from_a_git_url(terminal, repository, starter_replies):
    assert follow(terminal, repository / "docs/tutorial.md") >= 9
    assert terminal("retriever demo").strip()
    write_chats(terminal.folder / "data", starter_replies)
    assert "hits@1" in terminal(
        "retriever train data/train_self_original.txt --init default --epochs 1 -o model"
    )

"""The `retriever` command. A command imports its work when it runs, so that `--help` is quick."""

import sys

import typer

from corpora.errors import InputError
from retriever.cli import (
    add,
    chat,
    classifier,
    collect,
    compact,
    demo,
    download,
    erase,
    evaluate,
    index,
    info,
    ingest,
    mine,
    personas,
    query,
    rec,
    remove,
    screen,
    serve,
    train,
)
from retriever.cli.output import printable

app = typer.Typer(
    help="Pick the best reply for a persona and a conversation from a bank of replies.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(demo.demo)
app.command()(download.download)
app.command()(ingest.ingest)
app.command()(collect.collect)
app.command()(mine.mine)
app.command()(personas.personas)
app.command()(erase.erase)
app.command()(classifier.classifier)
app.command()(train.train)
app.command()(index.index)
app.command()(screen.screen)
app.command()(add.add)
app.command()(remove.remove)
app.command()(compact.compact)
app.command("eval")(evaluate.evaluate)
app.command()(query.query)
app.command()(chat.chat)
app.command()(serve.serve)
app.add_typer(rec.app, name="rec")
app.command()(info.info)


def main() -> None:
    try:
        app(prog_name="retriever")
    except InputError as error:
        sys.exit(f"Error: {printable(str(error))}")
    except UnicodeError as error:
        sys.exit(
            f"Error: {error}. Give UTF-8 text, and set PYTHONUTF8=1 if the terminal uses another encoding."
        )
    except OSError as error:
        sys.exit(f"Error: {printable(str(error))}. Check the path, its permissions and the free disk space.")

from pathlib import Path
from typing import Annotated

from typer import Option

from retriever.cli.options import Deny, Json, KeyFile
from retriever.cli.output import show


def collect(
    output: Annotated[Path, Option("--output", "-o", help="A new or empty folder, or a corpus to add to.")],
    subreddit: Annotated[
        list[str] | None, Option(metavar="NAME", help="Its threads. Repeat for more.")
    ] = None,
    user: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Their comments, with what those answer. Repeat for more."),
    ] = None,
    limit: Annotated[
        int | None, Option(min=1, help="The most posts of each subreddit, and comments of each user.")
    ] = None,
    deny: Deny = None,
    key_file: KeyFile = None,
    as_json: Json = False,
) -> None:
    """Fetch threads from Reddit's API. The same command resumes a stopped run."""
    from corpora.reddit.build import Options
    from corpora.reddit.collect import collect

    options = Options(deny=deny, key_file=key_file)
    show(collect(subreddit or [], user or [], output, limit=limit, options=options), as_json)

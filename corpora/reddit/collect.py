"""Subreddits and users' comments from Reddit's API, into a corpus."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from corpora.artifacts import MANIFEST, Artifact, open_artifact
from corpora.drafts import write_artifact
from corpora.errors import InputError
from corpora.job import Done, Job
from corpora.layouts.fields import Record
from corpora.personas import PERSONAS
from corpora.reddit.api import LISTING_CAP, Api, Unavailable
from corpora.reddit.build import Options, load_screen, open_job, pair_threads
from corpora.reddit.deny import parse_name
from corpora.reddit.files import to_block
from corpora.reddit.reading import read_source, spool_block
from corpora.reddit.screening import Screen


class Target(NamedTuple):
    kind: str  # "r" or "u"
    name: str

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"


def collect(
    subreddits: Sequence[str],
    users: Sequence[str],
    output: str | Path,
    *,
    limit: int | None = None,
    options: Options | None = None,
) -> dict[str, Any]:
    """Add to the corpus in `output`, or start one: what Reddit has stopped listing can't be fetched again.

    `limit` is the most posts of each subreddit, and comments of each user.
    """
    output, options = Path(output), options or Options()
    targets = list(
        dict.fromkeys([*map(partial(_target, "r"), subreddits), *map(partial(_target, "u"), users)])
    )
    if not targets:
        raise InputError("There is nothing to collect. Give --subreddit NAME or --user NAME.")
    api = Api()
    with write_artifact(output, "corpus") as draft:
        earlier = _earlier_corpus(output)
        screen = load_screen(earlier, output, options, adds_names=True)
        for target in targets:
            if screen.denies(*target):
                raise InputError(f"{target} is on the deny list, or was erased from {output}. Leave it out.")
        # No corpus or work file names a user.
        labels = [str(t) if t.kind == "r" else f"user {screen.key.pseudonym(t.name)}" for t in targets]
        with open_job(draft, screen, workers=1) as job:
            capped: list[str] = []
            readings = [
                (label, _fetch(job.within(limit), api, screen, target, label, limit, capped))
                for target, label in zip(targets, labels, strict=True)
            ]
            readings += [(str(output), read_source(job, corpus, screen)) for corpus in earlier]
            pair_threads(job, draft, readings, screen, None)
        sources = [name for corpus in earlier for name in corpus.info["sources"]]
        sources += [label if label.startswith("r/") else "users" for label in labels]
        draft.info["sources"] = list(dict.fromkeys(sources))
    return draft.info | {"capped": capped}


def _target(kind: str, text: str) -> Target:
    parsed = parse_name(text)
    if not parsed or parsed[0] not in (None, kind):
        raise InputError(f"{text!r} is not a name of that kind. Write NAME or {kind}/NAME.")
    return Target(kind, parsed[1])


def _earlier_corpus(output: Path) -> list[Artifact]:
    if not (output / MANIFEST).exists():
        return []
    corpus = open_artifact(output, "corpus")
    if "reddit" not in corpus.info or PERSONAS in corpus.files:
        raise InputError(
            f"{output} holds other dialogues or mined personas, which would be lost. Choose another folder."
        )
    return [corpus]


def _fetch(
    job: Job, api: Api, screen: Screen, target: Target, label: str, limit: int | None, capped: list[str]
) -> Iterator[Done]:
    stage = label.replace("/", " ")
    try:
        if target.kind == "u":
            parts = [*job.run(stage, partial(_fetch_user, api, screen, limit), [target.name])]
            is_capped = parts[0].result["capped"]
        else:
            (listed,) = job.run(f"listing {stage}", partial(_list_posts, api, limit), [target.name])
            posts, is_capped = listed.result
            parts = [*job.run(stage, partial(_fetch_thread, api, screen), posts)]
    except Unavailable:
        raise InputError(
            f"{target} is private, banned or does not exist. Run this again without it: the rest resumes."
        ) from None
    if is_capped:
        capped.append(str(target))
        print(
            f"{target} has more than Reddit lists ({LISTING_CAP:,} in each order). Dumps hold the rest.",
            file=sys.stderr,
        )
    yield from parts


def _list_posts(api: Api, limit: int | None, subreddit: str, path: Path) -> tuple[list[str], bool]:
    posts, is_capped = api.listing(f"r/{subreddit}/{{order}}", limit)
    path.touch()
    return [post["id"] for post in posts], is_capped


def _fetch_thread(api: Api, screen: Screen, post: str, path: Path) -> dict[str, Any]:
    records = []
    with suppress(Unavailable):  # deleted since it was listed
        records = api.thread(post)
    return _spool(screen, records, path)


def _fetch_user(api: Api, screen: Screen, limit: int | None, user: str, path: Path) -> dict[str, Any]:
    comments, is_capped = api.listing(f"user/{user}/comments", limit)
    return _spool(screen, comments + api.context(comments), path) | {"capped": is_capped}


def _spool(screen: Screen, records: list[Record], path: Path) -> dict[str, Any]:
    return spool_block(screen, to_block(records, range(1, len(records) + 1)), path)

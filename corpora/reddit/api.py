"""Reddit's API through PRAW, which signs in and keeps to the rate limit. Answers stay plain JSON."""

import configparser
import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import praw
from praw.exceptions import MissingRequiredAttributeException
from prawcore import exceptions

from corpora.errors import InputError
from corpora.layouts.fields import Record
from corpora.layouts.reddit import api_things

LISTING_CAP = 1000
_NEAR_CAP = 900  # removed items count towards the cap, but are not listed
_PAGE = 100
_OTHER_ORDERS = [
    ("hot", "all"),
    *((order, age) for order in ("top", "controversial") for age in ("all", "year", "month")),
]
_ANCESTORS = 12
_TRIES, _FIRST_WAIT, _LONGEST_WAIT = 5, 2.0, 600.0
_RESUMES = "Run this again later: it resumes."
_CREDENTIALS = "Set praw_client_id and praw_client_secret, or put client_id and client_secret in praw.ini."


class Unavailable(Exception):
    """Private, banned, deleted or never there."""


class Api:
    def __init__(self) -> None:
        logging.getLogger("prawcore").setLevel(
            logging.ERROR
        )  # its warnings hold addresses, with users' names
        try:
            self._reddit = _client()
        except MissingRequiredAttributeException:
            raise InputError(f"Reddit's API needs credentials. {_CREDENTIALS}") from None
        except (configparser.Error, ValueError) as error:  # whose own message may quote a secret
            raise InputError(f"praw.ini can't be used ({type(error).__name__}). {_CREDENTIALS}") from None

    def listing(self, path: str, limit: int | None) -> tuple[list[Record], bool]:
        """The newest items, and whether Reddit's cap cut them off. `path` may hold `{order}`.

        Past the cap, the other orders are read too, since each has a cap of its own.
        """
        found: dict[str, Record] = {}
        is_capped = False
        for order, age in [("new", "all"), *_OTHER_ORDERS]:
            for item in self._pages(path.format(order=order), sort=order, t=age):
                found.setdefault(item["id"], item)
                if len(found) == limit:
                    return list(found.values()), is_capped
            is_capped = len(found) >= _NEAR_CAP
            if not is_capped:
                break
        return list(found.values()), is_capped

    def thread(self, post: str) -> list[Record]:
        """A post and all its comments, those behind `more` stubs too."""
        found: dict[tuple[str | None, str], Record] = {}
        asked: set[str] = set()
        answers = [self._get(f"comments/{post}/", limit=500)]
        while answers:
            hidden = []
            for kind, item in api_things(answers.pop()):
                if kind != "more":
                    found[kind, item["id"]] = item
                elif item["children"]:
                    hidden += [child for child in item["children"] if child not in asked]
                elif (parent := item["parent_id"]) not in asked:  # "continue this thread"
                    asked.add(parent)
                    with suppress(Unavailable):
                        answers.append(self._get(f"comments/{post}/_/{parent[3:]}", limit=500))
            asked.update(hidden)
            for children in _in_pages(hidden):
                answer = self._ask(
                    "POST", "api/morechildren/", data={"link_id": f"t3_{post}", "children": children}
                )
                answers.append(answer["json"]["data"]["things"])
        return list(found.values())

    def context(self, comments: list[Record]) -> list[Record]:
        """The posts that the comments stand under, and the comments above them."""
        known, found = {f"t1_{comment['id']}" for comment in comments}, []
        for _ in range(_ANCESTORS):
            wanted = {
                item[link] for item in comments for link in ("parent_id", "link_id") if link in item
            } - known
            known |= wanted
            answers = [self._get("api/info/", id=names) for names in _in_pages(sorted(wanted))]
            comments = [item for _, item in api_things(answers)]
            found += comments
        return found

    def _pages(self, path: str, **parameters: str) -> Iterator[Record]:
        after = None
        seen: set[str | None] = set()
        while after not in seen:
            seen.add(after)
            page = self._get(path, limit=_PAGE, **parameters, **({"after": after} if after else {}))
            yield from (item for _, item in api_things(page))
            after = page["data"].get("after")

    def _get(self, path: str, **parameters: Any) -> Any:
        return self._ask("GET", path, params=parameters)

    def _ask(self, method: str, path: str, **arguments: Any) -> Any:
        """PRAW soon gives up on a server error, and at once on 429."""
        attempt = 0
        while True:
            wait = _FIRST_WAIT * 2**attempt
            try:
                return self._reddit.request(method=method, path=path, **arguments)
            except exceptions.ResponseException as error:
                status = error.response.status_code
                _refuse_lasting(status)
                problem = f"Reddit keeps answering {status}"
                wait = float(error.response.headers.get("retry-after") or wait)
            except exceptions.RequestException:
                problem = "Reddit can't be reached"
            except exceptions.OAuthException:
                raise InputError(f"Reddit refused the user name or password. {_CREDENTIALS}") from None
            attempt += 1
            if attempt == _TRIES or wait > _LONGEST_WAIT:
                raise InputError(f"{problem}. {_RESUMES}")
            time.sleep(wait)


def _client() -> praw.Reddit:
    try:
        return praw.Reddit(check_for_updates=False)
    except MissingRequiredAttributeException:  # the user's own user agent comes first
        agent = f"python:persona-retriever:{version('persona-retriever')}"
        return praw.Reddit(check_for_updates=False, user_agent=agent)


def _refuse_lasting(status: int) -> None:
    if status in (302, 403, 404, 451):
        raise Unavailable from None
    if status == 401:
        raise InputError(f"Reddit refused the credentials. {_CREDENTIALS}") from None


def _in_pages(names: list[str]) -> Iterator[str]:
    return (",".join(names[start : start + _PAGE]) for start in range(0, len(names), _PAGE))

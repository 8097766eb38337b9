"""The real PRAW client, against a local server that answers as Reddit's API does."""

import base64
import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlsplit

import praw.config
import pytest

SECRET, TOKEN = "the-client-secret", "the-access-token"


def listing(children, after=None):
    return {"kind": "Listing", "data": {"children": children, "after": after}}


def thing(record):
    return {"kind": "t1" if "body" in record else "t3", "data": record}


class Reddit:
    """Shows two replies to anything and three levels; the rest hide behind stubs. Listings end at 1,000."""

    def __init__(self):
        self.posts, self.comments, self.requests = [], [], []
        self.failure = lambda path: None
        self.headers = {}

    def answer(self, path, query):
        match path.strip("/").split("/"):
            case ["r", "pets", order]:
                return self.page(self.posts, order, query)
            case ["user", name, "comments"] if name == "ann":
                return self.page([c for c in self.comments if c["author"] == "Ann"], query["sort"], query)
            case ["comments", post, *below]:
                top = (
                    self.tree(f"t3_{post}")
                    if not below
                    else [self.with_replies(self.named(f"t1_{below[1]}"), 0)]
                )
                return [listing([thing(self.named(f"t3_{post}"))]), listing(top)]
            case ["api", "morechildren"]:
                names = query["children"].split(",")
                assert len(names) <= 100
                return {"json": {"data": {"things": [thing(self.named(f"t1_{name}")) for name in names]}}}
            case ["api", "info"]:
                return listing([thing(self.named(name)) for name in query["id"].split(",")])

    def named(self, name):
        return next(r for r in (self.comments if name[1] == "1" else self.posts) if r["id"] == name[3:])

    def page(self, records, order, query):
        listed = (records[::-1] if order == "new" else records)[:1000]
        start = int(query.get("after", 0))
        end = start + min(100, int(query["limit"]))
        return listing(list(map(thing, listed[start:end])), str(end) if end < len(listed) else None)

    def tree(self, parent, depth=0):
        replies = [c for c in self.comments if c["parent_id"] == parent]
        shown = [self.with_replies(c, depth + 1) for c in replies[:2]] if depth < 3 else []
        hidden = [c["id"] for c in replies[2:]] if shown else []
        stub = {
            "kind": "more",
            "data": {"id": "_", "count": len(hidden), "children": hidden, "parent_id": parent},
        }
        return shown + [stub] * (len(shown) < len(replies))

    def with_replies(self, record, depth):
        return thing(record | {"replies": listing(self.tree(f"t1_{record['id']}", depth))})

    def add_posts(self, count):
        for number in range(len(self.posts), len(self.posts) + count):
            self.posts.append(
                {"id": f"p{number}", "title": f"Post {number}", "author": "host", "subreddit": "pets"}
            )


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        reddit, url = self.server.reddit, urlsplit(self.path)
        form = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        credentials = self.headers["authorization"].split()[1]
        if url.path == "/api/v1/access_token":
            is_known = base64.b64decode(credentials).decode() == f"the-id:{SECRET}"
            self.send(200 if is_known else 401, {"access_token": TOKEN, "expires_in": 3600, "scope": "*"})
            return
        assert credentials == TOKEN
        reddit.requests.append(url.path)
        if status := reddit.failure(url.path):
            self.send(status, {}, {"retry-after": "7"} if status == 429 else {})
        else:
            answer = reddit.answer(url.path, dict(parse_qsl(url.query) + parse_qsl(form)))
            self.send(200 if answer else 404, answer or {}, reddit.headers)

    do_POST = do_GET

    def send(self, status, body, headers=None):
        content = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"content-length": len(content), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr(time, "sleep", seconds.append)
    return seconds


@pytest.fixture
def reddit(monkeypatch, tmp_path, waits):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.reddit = Reddit()
        address = f"http://127.0.0.1:{server.server_port}"
        (tmp_path / "praw.ini").write_text(f"[DEFAULT]\noauth_url={address}\nreddit_url={address}\n")
        monkeypatch.setattr(praw.config.Config, "CONFIG", None)
        monkeypatch.delenv("APPDATA", raising=False)
        settings = {"XDG_CONFIG_HOME": tmp_path, "praw_client_id": "the-id", "praw_client_secret": SECRET}
        for name, value in (settings | {"no_proxy": "127.0.0.1"}).items():
            monkeypatch.setenv(name, str(value))
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.reddit
        server.shutdown()


@pytest.fixture
def collect(cli, tmp_path):
    return lambda *options: cli("collect", *options, "-o", tmp_path / "corpus", "--json")


def test_pages_and_stubs_are_followed_to_the_end(reddit, collect, comment, turns, tmp_path):
    reddit.add_posts(105)
    chain = [comment(f"d{n}", f"Deep {n}.", thread="p0", parent=f"d{n - 1}" if n else None) for n in range(9)]
    reddit.comments = chain + [comment(f"w{n}", f"Wide {n}.", thread="p0") for n in range(130)]
    info = collect("--subreddit", "r/Pets").json
    assert (info["dialogues"], info["turns"], info["capped"]) == (105, 105 + 139, [])
    stored = turns(tmp_path / "corpus").drop_nulls("parent")
    assert dict(stored.select("post", "reply_to").rows()) == {
        f"t1_{c['id']}": c["parent_id"] for c in reddit.comments
    }


def test_a_user_comes_with_context_and_past_the_cap_without_a_name(
    reddit, collect, comment, tmp_path, stored_text
):
    reddit.add_posts(1)
    reddit.comments = [
        comment("a", "Top.", thread="p0", author="Bob"),
        comment("b", thread="p0", parent="a", author="Cy"),
    ]
    reddit.comments += [
        comment(f"c{n}", "Mail ann@example.org.", thread="p0", parent="b", author="Ann") for n in range(1100)
    ]
    result = collect("--user", "u/Ann")
    assert (result.json["turns"], result.json["capped"]) == (1103, ["u/ann"])
    assert sum(result.json["examples"].values()) == 1102
    assert "1,000" in result.err
    assert not any(word in stored_text(tmp_path / "corpus") for word in ("ann", "bob", SECRET, TOKEN))


def test_429_and_5xx_are_waited_out(reddit, collect, waits):
    reddit.add_posts(2)
    statuses = iter([429, 503, 500, 502, 503, None, 429])
    reddit.failure = lambda path: next(statuses, None)
    assert collect("--subreddit", "pets").json["turns"] == 2
    assert waits.count(7) == 2


def test_the_rate_limit_is_kept(reddit, collect, waits):
    reddit.add_posts(2)
    reddit.headers = {"x-ratelimit-remaining": "0", "x-ratelimit-used": "1000", "x-ratelimit-reset": "300"}
    assert collect("--subreddit", "pets").json["turns"] == 2
    assert sum(wait > 250 for wait in waits) == len(reddit.requests) - 1


def test_a_stopped_run_resumes_and_keeps_no_secret(reddit, collect, tmp_path, stored_text, caplog):
    reddit.add_posts(5)
    reddit.failure = lambda path: 503 if "p1" in path else None
    failed = collect("--subreddit", "pets")
    assert "503" in failed.exit
    for text in (repr(failed), caplog.text, stored_text(tmp_path / "corpus")):
        assert not any(word in text for word in (SECRET, TOKEN, "host"))
    reddit.failure, reddit.requests = lambda path: None, []
    assert collect("--subreddit", "pets").json["turns"] == 5
    assert reddit.requests == ["/comments/p1/", "/comments/p0/"]


def test_collecting_again_keeps_what_is_no_longer_listed(reddit, collect):
    reddit.add_posts(3)
    assert collect("--subreddit", "pets", "--limit", 2).json["turns"] == 2
    reddit.add_posts(1)
    assert collect("--subreddit", "pets", "--limit", 2).json["turns"] == 3


def test_mistakes_are_named(reddit, collect, write, monkeypatch, tmp_path):
    assert "nothing to collect" in collect().exit
    assert "not a name" in collect("--user", "../api/v1/me").exit
    assert "r/gone is private, banned or does not exist" in collect("--subreddit", "gone").exit
    assert "deny list" in collect("--user", "ann", "--deny", write("deny", "u/Ann")).exit
    monkeypatch.setenv("praw_client_secret", "wrong")
    assert "refused the credentials" in collect("--subreddit", "pets").exit
    monkeypatch.delenv("praw_client_secret")
    assert "needs credentials" in collect("--subreddit", "pets").exit
    assert not (tmp_path / "corpus").exists()

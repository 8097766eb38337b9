import bz2
import csv
import gzip
import io
import json
import lzma

import polars as pl
import pytest
from xopen import xopen

from corpora.errors import InputError
from corpora.examples import read_examples
from corpora.reddit import files
from corpora.sources import read_turns

POST = {"id": "p", "author": "host", "title": "Any pets?", "selftext": "Tell me.", "subreddit": "Pets"}
TEXTS = ["Any pets?\nTell me.", "A cat.", "Same, here."]


@pytest.fixture
def thread(comment):
    return [POST, comment("a", "A cat."), comment("b", "Same, here.", parent="a", author="bob")]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def table(records, delimiter=","):
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: 0 for r in records for name in r}), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def listing(*children):
    return {"kind": "Listing", "data": {"children": list(children)}}


def api_thread(post, first, second):
    more = {"kind": "more", "data": {"id": "z", "count": 3, "children": ["z"], "parent_id": "t3_p"}}
    replies = listing({"kind": "t1", "data": second | {"replies": ""}})
    return [
        listing({"kind": "t3", "data": post}),
        listing({"kind": "t1", "data": first | {"replies": replies}}, more),
    ]


def bare(record):
    renamed = {name.replace("link_id", "post_id"): value for name, value in record.items()}
    return {name: value[3:] if name.endswith("_id") else value for name, value in renamed.items()}


FORMS = {
    "RC_2020-01": lines,
    "RC.gz": lambda thread: gzip.compress(lines(thread)),
    "RC.bz2": lambda thread: bz2.compress(lines(thread)),
    "RC.xz": lambda thread: lzma.compress(lines(thread)),
    "windows.jsonl": lambda thread: b"\xef\xbb\xbf\r\n" + lines(thread).replace(b"\n", b"\r\n").strip(),
    "reversed.jsonl": lambda thread: lines(thread[::-1]),
    "zeros.ndjson": lambda thread: b"\0" * 9 + lines(thread),
    "upper.jsonl": lambda thread: lines({name.upper(): cell for name, cell in r.items()} for r in thread),
    "numbers.jsonl": lambda thread: lines([*thread[:2], thread[2] | {"parent_id": int("a", 36)}]),
    "pandas.jsonl": lambda thread: lines(record | {"score": float("nan")} for record in thread),
    "spaced.csv": lambda thread: table(thread).replace("_id", " ID").replace("Pets,", " r/Pets ,"),
    "array.json": lambda thread: json.dumps(thread, indent=1),
    "search.json": lambda thread: json.dumps({"data": thread}),
    "thread.json": lambda thread: json.dumps(api_thread(*thread)),
    "export.csv": table,
    "bare.csv": lambda thread: table(list(map(bare, thread))),
    "titled.csv": lambda thread: "My export\n\n" + table(thread, ";").replace("body", "Body"),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_thread(name, thread, write, ingested):
    info, turns = ingested(write(name, FORMS[name](thread)))
    assert turns.select("text", "parent", "forum").rows() == list(
        zip(TEXTS, [None, 0, 1], ["Pets"] * 3, strict=True)
    )
    assert turns["speaker"].n_unique() == 3
    assert (info["reddit"]["read"], sum(info["reddit"]["dropped"].values())) == (3, 0)


def test_a_zstd_window_of_2_gib_is_read(thread, tmp_path, ingested):
    path = tmp_path / "RC.zst"
    with xopen(path, "wb", threads=0) as file:
        file.write(lines(thread))
    frame = bytearray(path.read_bytes())
    assert not frame[4] & 0x20  # so the next byte gives the window's size
    frame[5] = (31 - 10) << 3
    path.write_bytes(frame)
    assert ingested(path)[1]["text"].to_list() == TEXTS


def test_a_convokit_folder_takes_titles_from_its_conversations(write, ingested):
    common = {"conversation_id": "p", "meta": {"subreddit": "Pets"}}
    utterances = [("p", "Tell me.", None), ("a", "A cat.", "p"), ("b", "Same, here.", "a")]
    write(
        "utterances.jsonl",
        [{"id": i, "text": t, "speaker": i, "reply-to": to, **common} for i, t, to in utterances],
    )
    folder = write("conversations.json", json.dumps({"p": {"meta": {"title": "Any pets?"}}})).parent
    assert ingested(folder)[1].select("text", "parent").rows() == list(zip(TEXTS, [None, 0, 1], strict=True))


@pytest.mark.parametrize("block_bytes", [64, files.BLOCK_BYTES])
def test_corrupt_lines_are_counted_and_placed(block_bytes, thread, write, ingested, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", block_bytes)
    bad = [
        b'{"id": "x", "bo\n',
        b'{"id": "y", "link_id": "p", "body": "\xff"}\n',
        b"[1]\n",
        b'{"score": 1}\n',
    ]
    content = bad[0] + lines(thread[:2]) + b"\n" + b"".join(bad[1:]) + lines(thread[2:]) + b'{"id": "cut'
    info, turns = ingested(write("RC.ndjson", content))
    assert turns["text"].to_list() == TEXTS
    assert info["reddit"]["dropped"]["corrupt"] == 5
    assert info["reddit"]["corrupt_at"] == [f"RC.ndjson:{line}" for line in (1, 5, 6, 7, 9)]


def test_an_endless_line_is_corrupt(thread, comment, write, ingested, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", 300_000)
    info, turns = ingested(write("RC", [thread[0], comment("x", "a " * 1_000_000), *thread[1:]]))
    assert (turns["text"].to_list(), info["reddit"]["corrupt_at"]) == (TEXTS, ["RC:2"])


def test_a_cut_off_archive_is_refused(dump, write, ingested):
    with pytest.raises(InputError, match=r"RC\.gz is cut off"):
        ingested(write("RC.gz", gzip.compress(dump.read_bytes())[:-200]))


def test_a_table_without_threads_names_what_it_lacks(write, ingested):
    with pytest.raises(InputError, match="link_id"):
        ingested(write("export.csv", "id,parent_id,body\na,t3_p,Hello\n"))


def test_each_dropped_record_has_its_reason(comment, write, ingested):
    records = [
        POST | {"selftext": "[removed]"},
        comment("a", "[deleted]", author="[deleted]"),
        comment("b", "[removed]"),
        comment("c", "[ Removed by Reddit ]"),
        comment("d", author="AutoModerator"),
        comment("e", author="haikusbot"),
        comment("f", "Hi.\n\n^(I am a bot, beep.)"),
        comment("g", "&gt; Only a quotation."),
        *[comment("h", "I am a botanist.", author="Talbot", parent="a")] * 2,
        comment("i", "My account is gone.", author="[deleted]"),
        comment("j", "Mine too.", author=None),
    ]
    info, turns = ingested(write("RC", records))
    dropped = {"corrupt": 0, "denied": 0, "deleted": 1, "removed": 2, "bot": 3, "empty": 1, "duplicate": 1}
    assert info["reddit"]["dropped"] == dropped
    assert set(turns.select("text", "parent", pl.col("speaker").is_null()).rows()) == {
        ("Any pets?", None, False),
        ("I am a botanist.", None, False),  # what it answered is gone, so it is no example
        ("My account is gone.", 1, True),
        ("Mine too.", 1, True),
    }


def test_a_thread_may_span_files_and_needs_no_ingest(thread, write):
    paths = [write("RC", thread[2:]), write("RS", thread[:1]), write("RC2", thread[1:2])]
    examples = read_examples(paths, purpose="eval")
    assert [(*e.history, e.response) for e in examples] == [tuple(TEXTS[:2]), tuple(TEXTS)]


def test_a_cycle_of_replies_has_no_history(comment, write, ingested):
    records = [comment("a", parent="b"), comment("b", parent="a"), comment("c", parent="c")]
    assert ingested(write("RC", records))[1]["parent"].null_count() == 3


def test_a_text_column_still_reads_a_dump_as_replies(thread, write):
    (turns,) = read_turns([write("RC.jsonl", thread[1:])], text_column="body")
    assert turns["text"].to_list() == TEXTS[1:]


def test_other_data_does_not_join_a_corpus_of_threads(thread, write, ingested):
    with pytest.raises(InputError, match=r"lines\.txt is not Reddit data"):
        ingested(write("RC", thread), write("lines.txt", "Hello.\n"))


def test_real_files_are_accounted_for_line_by_line(data, ingested):
    counts = {}
    for path in (data / "formats/reddit").iterdir():
        info, turns = ingested(path)
        assert info["reddit"]["read"] == len(turns) + sum(info["reddit"]["dropped"].values()) > 0
        assert info["reddit"]["dropped"]["corrupt"] == 0
        assert not turns["text"].str.contains(r"&(amp|gt|lt);|\]\(http|u/user_").any(), path
        counts[path] = info["reddit"]["read"]
        if path.name.startswith("R"):
            with xopen(path, "rb") as file:
                assert counts[path] == len(file.readlines())
        elif path.suffix == ".csv":
            assert counts[path] == len(pl.read_csv(path, infer_schema=False))
    assert len(counts) == 11

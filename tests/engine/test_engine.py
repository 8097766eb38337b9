import shutil
from itertools import islice

import numpy as np
import pytest
from xopen import xopen

from corpora.examples import read_examples
from corpora.repeats import Said
from retriever import Engine, InputError, Query


@pytest.fixture(scope="module")
def engine(starter_index):
    return Engine.load(starter_index)


def everything(engine):
    return engine.reply(["Zzz"], k=1000)


def test_replies_follow_the_persona(engine):
    for animal in ("cat", "dog"):
        replies = engine.reply(["Do you have any pets?"], persona=[f"I have a {animal}."])
        assert len(replies) == 5
        assert animal in replies[0].text.lower()


def test_replies_are_scored_as_the_model_scores_them(engine, model):
    history, persona = ["Hi!", "Hello.", "What music do you like?"], ["I love jazz."]
    replies = engine.reply(history, persona=persona, k=20, guard=False)
    scores = [reply.score for reply in replies]
    assert scores == sorted(scores, reverse=True)
    assert scores == pytest.approx(model.score(history, [r.text for r in replies], persona=persona), abs=1e-4)


def test_a_batch_is_answered_as_its_queries_are_alone(town):
    queries = [
        Query(["Hello!", "Hi.", f"Where is the {place}?"][-turns:], k=k, character=character)
        for place in ("inn", "ferry", "chapel", "market")
        for turns in (1, 3)
        for k in (1, 5, 70)
        for character in (None, "Oda", "Pip")
    ]
    alone = [town.reply(query.history, k=query.k, character=query.character) for query in queries]
    assert [answer.replies for answer in town.answer(queries)] == alone


def test_an_explanation_names_the_sentence_that_a_reply_drew_on(engine):
    persona = ["I have a cat.", "I work as a nurse.", "I love jazz."]
    queries = [
        Query([turn], persona=persona, k=1, explain=True) for turn in ("What is your job?", "Goodbye!")
    ]
    assert [answer.drew_on for answer in engine.answer(queries)] == [["I work as a nurse."], [None]]


def test_repeats_can_be_allowed(engine_of):
    engine, history = engine_of("bank.txt", "Halt!\n"), ["Hi", "Halt!", "Hi"]
    assert engine.reply(history) == []
    assert engine.reply(history, allow_repeats=True)[0].text == "Halt!"


def test_texts_and_ids_come_back_as_given(engine_of):
    texts = [
        "  Spaced  out\t",
        "NA",
        'Two\r\nlines, "quoted"',
        "Ünï 🐈 \x00\x1b[31m",
        "e\u0301",
        "long " * 5000,
    ]
    bank = {f"00{number}": text for number, text in enumerate(texts)}
    engine = engine_of("bank.jsonl", [{"id": id, "text": text} for id, text in bank.items()])
    assert {reply.id: reply.text for reply in everything(engine)} == bank


def test_only_rows_that_match_in_every_column_are_duplicates(engine_of):
    engine = engine_of("bank.csv", "text,character\nHalt!,Guard\nHalt!,Guard\nHalt!,Knight\nhalt!,Guard\n")
    assert (len(engine), engine.model.artifact.info["duplicates_dropped"]) == (3, 1)
    assert len({reply.id for reply in everything(engine)}) == 3


def test_an_id_does_not_depend_on_the_rest_of_the_bank(engine_of):
    first = {reply.text: reply.id for reply in everything(engine_of("a.txt", "One.\nTwo.\n"))}
    second = {reply.text: reply.id for reply in everything(engine_of("b.txt", "Three.\nTwo.\n"))}
    assert first["Two."] == second["Two."] != second["Three."] != first["One."]


def test_an_id_for_two_replies_is_refused_and_the_earlier_index_stays(engine_of, tmp_path):
    engine_of("good.txt", "Hello.\n")
    with pytest.raises(InputError, match=r"bad.csv gives the id '7' to different replies"):
        engine_of("bad.csv", "id,text\n7,One.\n8,Two.\n7,Three.\n")
    assert [reply.text for reply in everything(Engine.load(tmp_path / "index"))] == ["Hello."]


def test_a_copied_index_answers_alike(engine, starter_index, tmp_path):
    copy = shutil.copytree(starter_index, tmp_path / "copy")
    assert Engine.load(copy).reply(["Hello!"]) == engine.reply(["Hello!"])


def test_a_long_conversation_never_repeats_a_line(engine):
    history = []
    for _ in range(100):  # more than a shortlist
        history += ["Do you have any pets?"]
        history += [engine.reply(history, k=1)[0].text]
    assert len(set(history)) == 101


@pytest.mark.parametrize(
    ("reply", "is_repeat"),
    [
        ("i'm fine , thanks", True),
        ("I’M FINE. THANKS.", True),
        ("Oh, what do you do for a living these days?", True),
        ("I'm not fine, thanks.", False),
        ("What do you do for fun?", False),
        ("?!", False),
    ],
)
def test_what_counts_as_a_repeat(reply, is_repeat):
    said = Said(["I'm fine, thanks!", "What do you do for a living these days?", "..."])
    assert (reply in said) == is_repeat


@pytest.mark.parametrize("k", [0, -1, 10**6])
def test_k_has_limits(engine, k):
    with pytest.raises(InputError, match="Ask for 1 to"):
        engine.reply(["Hi"], k=k)


def test_a_partitioned_index_of_real_replies_finds_what_a_float_scan_does(data, engine_of):
    with xopen(data / "responses/responses_1m.txt.zst", "rb") as file:
        engine = engine_of("replies.txt", b"".join(islice(file, 30_000)))
    assert engine.bank.parts[0].segment.partitions
    vectors = engine.model.encoder.replies(list(engine.bank.texts()))[0]
    shares = []
    for example in read_examples([data / "convai2/valid_self_original.txt"], purpose="eval")[::20]:
        query = engine.model.read(example.history, example.persona).query
        shares.append(
            np.isin(engine.bank.search(query[None], 10)[0].rows, np.argsort(vectors @ query)[-10:]).mean()
        )
    assert np.mean(shares) >= 0.95

import openai
import pytest

from retriever import Engine


def client(server, key="unused"):
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key=key, max_retries=0)


def messages(*pairs):
    return [{"role": role, "content": content} for role, content in pairs]


def said(server, *pairs, model="gpt-4o", **options):
    completion = client(server).chat.completions.create(model=model, messages=messages(*pairs), **options)
    return [choice.message.content for choice in completion.choices]


@pytest.mark.parametrize(
    ("question", "word"), [("What do you do?", "nurse"), ("Do you have any pets?", "cat")]
)
def test_the_system_message_is_the_persona(starter_server, starter_index, question, word):
    replies = said(starter_server, ("system", "You are a nurse. You have a cat."), ("user", question), n=3)
    wanted = Engine.load(starter_index).reply([question], persona=["I am a nurse.", "I have a cat."], k=3)
    assert replies == [reply.text for reply in wanted]
    assert word in replies[0]


def test_a_stream_says_the_same(starter_server):
    chat, asked = client(starter_server).chat.completions, messages(("user", "Hello there!"))
    whole = chat.create(model="any", messages=asked, temperature=0.2, max_tokens=1)
    with chat.stream(model="any", messages=asked, stream_options={"include_usage": True}) as stream:
        streamed = stream.get_final_completion()
    assert streamed.choices[0].message.content == whole.choices[0].message.content
    assert (streamed.choices[0].finish_reason, streamed.usage) == ("stop", whole.usage)


@pytest.mark.parametrize(
    ("pairs", "history"),
    [
        ([("assistant", "Hi!"), ("user", "Hello."), ("user", "Any pets?")], ["Hi!", "Hello.\nAny pets?"]),
        ([("user", [{"type": "text", "text": "Any pets?"}]), ("tool", "42")], ["Any pets?"]),
        ([("user", "Any pets?"), ("assistant", "A cat.")], ["Any pets?", "A cat.", ""]),
        ([("developer", "")], []),
    ],
)
def test_messages_become_turns_that_alternate(starter_server, starter_index, pairs, history):
    assert said(starter_server, *pairs, n=5) == [
        reply.text for reply in Engine.load(starter_index).reply(history)
    ]


def test_the_model_is_a_character(town_server, town_index):
    engine, models = Engine.load(town_index), client(town_server).models
    assert [model.id for model in models.list()] == [*engine.characters, "persona-retriever"]
    assert models.retrieve("pip").id == "Pip"
    wanted = engine.reply(["Hi"], character="Pip", where={"topic": "lore"}, k=2)
    replies = said(town_server, ("user", "Hi"), model="Pip", n=2, extra_body={"where": {"topic": "lore"}})
    assert replies == [reply.text for reply in wanted]
    assert said(town_server, ("user", "Hi"), extra_body={"character": "Oda"}) == said(
        town_server, ("user", "Hi"), model="Oda"
    )
    with pytest.raises(openai.NotFoundError, match="no character 'gpt-4o'"):
        said(town_server, ("user", "Hi"))


def test_a_character_that_has_said_everything_repeats_itself(town_server):
    options, pairs = {"model": "Pip", "extra_body": {"where": {"topic": "farewell"}}}, []
    for _ in range(6):
        pairs.append(("user", "Farewell, child"))
        pairs.append(("assistant", *said(town_server, *pairs, **options)))
    assert pairs[-1] == pairs[1]


def test_the_same_question_may_get_the_same_line(town_server):
    asked = ("user", "I need a room")
    first = said(town_server, asked, model="Brom")
    again = asked, ("assistant", *first), asked
    assert said(town_server, *again, model="Brom") != first
    assert said(town_server, *again, model="Brom", extra_body={"allow_repeats": True}) == first


def test_the_client_s_key_is_checked(serve, starter_index):
    server = serve(starter_index, key="right")
    assert client(server, "right").models.list().data
    with pytest.raises(openai.AuthenticationError):
        client(server, "wrong").models.list()

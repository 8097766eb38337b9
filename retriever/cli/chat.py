import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from corpora.errors import InputError
from retriever.cli.options import (
    AllowRepeats,
    Author,
    Character,
    Facts,
    Fallback,
    Goals,
    Guard,
    Index,
    Knowledge,
    Language,
    MinConfidence,
    Mined,
    OnDevice,
    Persona,
    PersonaFile,
    Precise,
    PreciseModel,
    Profile,
    Seed,
    Situation,
    SpeakPersona,
    Temperature,
    Where,
    filter_from,
    knowledge_from,
    persona_from,
    precise_from,
    require_fallback,
)
from retriever.cli.output import printable, spoken


def chat(
    index: Index,
    persona: Persona = None,
    persona_file: PersonaFile = None,
    corpus: Mined = None,
    author: Author = None,
    character: Character = None,
    where: Where = None,
    profile: Profile = None,
    situation: Situation = None,
    goals: Goals = None,
    facts: Facts = None,
    knowledge: Knowledge = None,
    language: Language = None,
    allow_repeats: AllowRepeats = False,
    speak_persona: SpeakPersona = False,
    precise: Precise = False,
    precise_model: PreciseModel = None,
    device: OnDevice = "cpu",
    guard: Guard = True,
    temperature: Temperature = 0.0,
    seed: Seed = None,
    min_confidence: MinConfidence = 0.0,
    fallback: Fallback = None,
) -> None:
    """Talk to a persona: one message a line, typed or piped."""
    from retriever import Engine, Query, Reply

    require_fallback(min_confidence, fallback)
    query = Query(
        [],
        persona=persona_from(persona, persona_file, corpus, author),
        k=1,
        character=character,
        where=filter_from(where),
        allow_repeats=allow_repeats,
        profile=profile,
        situation=situation,
        goals=goals,
        knowledge=knowledge_from(facts, knowledge),
        language=language,
        speak_persona=speak_persona,
        guard=guard,
        temperature=temperature,
        seed=seed,
        min_confidence=min_confidence,
        fallback=fallback,
    )
    engine = Engine.load(index, precise=precise_from(precise, precise_model), device=device)
    anything = replace(
        query, goals=None, knowledge=None, speak_persona=False, guard=False, min_confidence=0, fallback=None
    )
    if not engine.answer([anything])[0].replies:
        raise InputError(
            f"{index} has no reply for this character and filter. Add some, or widen the filter."
        )
    sentences = engine.index.current().check(query).persona
    is_typed = sys.stdin.isatty()
    if is_typed:
        print(*map(printable, sentences), "(Ctrl-D or /quit ends the chat.)", sep="\n", file=sys.stderr)
    history: list[str] = []
    replies: list[Reply] = []
    for message in _messages(is_typed):
        try:
            replies = engine.answer([replace(query, history=[*history, message])])[0].replies
        except InputError as error:
            if not is_typed:
                raise
            print(printable(str(error)), file=sys.stderr)  # one message should not end a conversation
            continue
        if not replies:
            raise InputError(
                f"every reply that {index} allows has been said, or would be untrue here. "
                "Add replies, start a new chat, or pass --allow-repeats or --fallback."
            )
        history += [message, replies[0].text]
        print("bot> " * is_typed + spoken(replies[0]), flush=True)
    if replies and replies[0].profile:
        print("Profile:", *map(printable, replies[0].profile), sep="\n  ", file=sys.stderr)


def _messages(is_typed: bool) -> Iterator[str]:
    with suppress(ImportError):
        import readline  # noqa: F401  (gives `input` line editing)
    with suppress(EOFError):
        while (message := input("you> " * is_typed).strip()) != "/quit":
            if message:
                yield message

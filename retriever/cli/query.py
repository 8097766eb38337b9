from dataclasses import asdict
from typing import Annotated

from typer import Option

from retriever.cli.options import (
    AllowRepeats,
    Author,
    Character,
    Facts,
    Fallback,
    Goals,
    Guard,
    Index,
    Json,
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
    Turns,
    Where,
    filter_from,
    knowledge_from,
    persona_from,
    precise_from,
)
from retriever.cli.output import grounds, show, spoken


def query(
    index: Index,
    turns: Turns,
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
    recommend: Annotated[
        bool | None,
        Option("--recommend/--no-recommend", help="Whether to offer items. The engine decides if left out."),
    ] = None,
    k: Annotated[int, Option("-k", help="How many replies.")] = 5,
    exact: Annotated[bool, Option("--exact", help="Scan every stored vector.")] = False,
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
    as_json: Json = False,
) -> None:
    """Print the best replies to a conversation."""
    from retriever import Engine

    sentences = persona_from(persona, persona_file, corpus, author)
    replies = Engine.load(index, precise=precise_from(precise, precise_model), device=device).reply(
        turns,
        persona=sentences,
        k=k,
        character=character,
        where=filter_from(where),
        exact=exact,
        allow_repeats=allow_repeats,
        profile=profile,
        situation=situation,
        goals=goals,
        knowledge=knowledge_from(facts, knowledge),
        language=language,
        recommend=recommend,
        speak_persona=speak_persona,
        guard=guard,
        temperature=temperature,
        seed=seed,
        min_confidence=min_confidence,
        fallback=fallback,
    )
    if as_json:
        show({"replies": [asdict(reply) for reply in replies]}, as_json)
    else:
        for reply in replies:
            mark = "" if reply.source == "bank" else f"  [{reply.source}]"
            print(f"{reply.score:6.2f}  {spoken(reply)}{mark}{grounds(reply)}")

from typing import Annotated

from typer import Option

from retriever.cli.options import (
    Fallback,
    Index,
    MinConfidence,
    OnDevice,
    Precise,
    PreciseModel,
    SpeakPersona,
    precise_from,
    require_fallback,
)


def serve(
    index: Index,
    host: Annotated[
        str, Option(help="Any address but this machine's own needs RETRIEVER_API_KEY to be set.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    workers: Annotated[int, Option(min=1, max=1024, help="Processes. They share the mapped index.")] = 1,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A Host header to accept, such as a proxy's.")
    ] = None,
    cors: Annotated[
        list[str] | None, Option(metavar="ORIGIN", help="Let pages from this origin call the API.")
    ] = None,
    speak_persona: SpeakPersona = False,
    precise: Precise = False,
    precise_model: PreciseModel = None,
    device: OnDevice = "cpu",
    min_confidence: MinConfidence = 0.0,
    fallback: Fallback = None,
) -> None:
    """Serve an index over HTTP: a JSON API, OpenAI's chat API and a web page."""
    from retriever.server.run import run
    from retriever.server.settings import Settings, Voice

    require_fallback(min_confidence, fallback)
    settings = Settings(
        str(index),
        host,
        port,
        workers,
        allowed_hosts=tuple(allow_host or ()),
        cors_origins=tuple(cors or ()),
        precise=precise_from(precise, precise_model),
        device=device,
        voice=Voice(speak_persona, min_confidence, fallback),
    )
    run(settings)

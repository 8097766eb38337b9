from pathlib import Path
from typing import Annotated

from typer import Option

from persona.settings import Settings, Strategy
from retriever.cli.options import Data, Deny, Format, Json, KeyFile, Output, Ray, Split, Workers
from retriever.cli.output import show


def mine(
    data: Data,
    output: Output,
    strategy: Annotated[Strategy, Option(help="How an author's sentences are chosen.")] = Settings.strategy,
    max_sentences: Annotated[int, Option(min=1, max=1000, help="In one persona.")] = Settings.max_sentences,
    threshold: Annotated[
        float, Option(min=0, max=1, help="The classifier's score that a sentence must pass.")
    ] = Settings.threshold,
    classifier: Annotated[
        Path | None, Option(help="A folder made by `retriever classifier`. The shipped one if left out.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**31, help="For the random choices.")] = Settings.seed,
    deny: Deny = None,
    key_file: KeyFile = None,
    split: Split = None,
    workers: Workers = None,
    ray: Ray = None,
    format: Format = None,
    as_json: Json = False,
) -> None:
    """Pair Reddit comments and mine their authors' personas. The same command resumes a stopped run."""
    from corpora.reddit.build import Options
    from persona.mine import mine

    settings = Settings(strategy, max_sentences, threshold, classifier or Settings.classifier, seed)
    options = Options(deny, key_file, workers, ray)
    show(mine(data, output, settings, format=format, split=split, options=options), as_json)

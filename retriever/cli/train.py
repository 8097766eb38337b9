from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from retriever.cli.options import Data, Format, Json, Output
from retriever.cli.output import show
from retriever.models.config import BASE_ENCODER, Arch, EncoderKind, NetworkConfig
from retriever.training.settings import FROM_SCRATCH, Settings, default_settings

_MOST_VALID = 20_000


def _defaults(name: str) -> str:
    return f"{getattr(Settings, name)} if left out; {getattr(FROM_SCRATCH, name)} from scratch."


def train(
    data: Data,
    output: Output,
    init: Annotated[
        str | None,
        Option(
            help="A sentence-transformers name or folder, a model folder to fine-tune, `default` or "
            f"`multilingual`. {BASE_ENCODER} if left out."
        ),
    ] = None,
    encoder: Annotated[
        EncoderKind | None,
        Option(help="`pretrained` if left out, or as in --init. The others start from scratch."),
    ] = None,
    valid: Annotated[Path | None, Option(help="Validate on this, not on personas held out of DATA.")] = None,
    arch: Annotated[Arch | None, Option(help="`full` if left out, or that of the model in --init.")] = None,
    no_persona: Annotated[bool, Option("--no-persona", help="Train a model that ignores personas.")] = False,
    history: Annotated[
        int | None,
        Option(min=1, max=100, help=f"Turns read; {NetworkConfig.history} if left out, or as in --init."),
    ] = None,
    epochs: Annotated[
        float, Option(min=0.001, max=1000, help="Passes over the data; may be a fraction.")
    ] = Settings.epochs,
    max_tokens: Annotated[
        int | None,
        Option(
            min=8,
            max=512,
            help=f"Read of each text; {NetworkConfig.max_tokens} if left out, or as in --init.",
        ),
    ] = None,
    keep_case: Annotated[
        bool, Option("--keep-case", help="From scratch: tell case and kinds of quotation mark apart.")
    ] = False,
    batch_size: Annotated[
        int | None, Option(min=2, max=1024, help=f"Examples in a step. {_defaults('batch_size')}")
    ] = None,
    learning_rate: Annotated[
        float | None, Option(min=0, max=0.01, help=f"The encoder's peak rate. {_defaults('learning_rate')}")
    ] = None,
    dropout: Annotated[float, Option(min=0, max=0.9, help="In the encoder.")] = Settings.dropout,
    freeze: Annotated[
        int, Option(min=0, help="The encoder's lowest layers to fix. It keeps its languages aligned.")
    ] = Settings.frozen,
    mined: Annotated[
        float, Option(min=0, max=1, help="The share of examples that bring a mined hard negative.")
    ] = Settings.mined,
    swapped: Annotated[
        float,
        Option(min=0, max=1, help="The share of replies with a persona's fact that bring a false twin."),
    ] = Settings.swapped,
    paraphrases: Annotated[
        Path | None, Option(metavar="FILE", help="Persona sentences, each with other wordings after tabs.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**31)] = Settings.seed,
    device: Annotated[Literal["auto", "cpu", "cuda"], Option(help="`auto` is CUDA when present.")] = "auto",
    processes: Annotated[
        int, Option(min=1, max=64, help="Share each batch among so many processes: one for each GPU.")
    ] = 1,
    format: Format = None,
    as_json: Json = False,
) -> None:
    """Train a model on dialogues. The same command resumes a run that was stopped."""
    from corpora.examples import open_examples, read_examples
    from corpora.paraphrases import read_paraphrases
    from corpora.sources import open_sources

    wordings = read_paraphrases(paraphrases) if paraphrases else None
    if valid:
        open_sources([*data, valid], format=format)  # refuses mixed persona variants
    with open_examples(data, purpose="train", format=format) as (examples, shards):
        held_out = read_examples([valid], purpose="eval", format=format, limit=_MOST_VALID) if valid else None

        from retriever.training.fit import train_model
        from retriever.training.machine import keep_freed_memory
        from retriever.training.start import planned_config

        keep_freed_memory()
        shape = _given(
            arch=arch,
            encoder=encoder,
            history=history,
            max_tokens=max_tokens,
            keep_case=keep_case or None,
            use_persona=False if no_persona else None,
        )
        chosen = _given(
            epochs=epochs,
            batch_size=batch_size,
            learning_rate=learning_rate,
            dropout=dropout,
            frozen=freeze,
            mined=mined,
            swapped=swapped,
            seed=seed,
        )
        settings = replace(default_settings(planned_config(init, shape)), **chosen)
        record = train_model(
            examples,
            output,
            shards=shards,
            valid=held_out,
            init=init,
            shape=shape,
            settings=settings,
            paraphrases=wordings,
            device=device,
            processes=processes,
        )
    show(record, as_json)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}

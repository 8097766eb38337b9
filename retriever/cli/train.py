from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from retriever.cli.options import Data, Format, Json, Output
from retriever.cli.output import show
from retriever.models.config import BASE_ENCODER, Arch, NetworkConfig
from retriever.training.settings import Settings


def train(
    data: Data,
    output: Output,
    init: Annotated[
        str, Option(help="A sentence-transformers name or folder, a model folder to fine-tune, or `default`.")
    ] = BASE_ENCODER,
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
    batch_size: Annotated[int, Option(min=2, max=1024, help="Examples in a step.")] = Settings.batch_size,
    learning_rate: Annotated[
        float, Option(min=0, max=0.01, help="The encoder's peak rate.")
    ] = Settings.learning_rate,
    dropout: Annotated[float, Option(min=0, max=0.9, help="In the encoder.")] = Settings.dropout,
    seed: Annotated[int, Option(min=0, max=2**31)] = Settings.seed,
    device: Annotated[Literal["auto", "cpu", "cuda"], Option(help="`auto` is CUDA when present.")] = "auto",
    format: Format = None,
    as_json: Json = False,
) -> None:
    """Train a model on dialogues. The same command resumes a run that was stopped."""
    from corpora.examples import read_examples
    from corpora.sources import open_sources

    if valid:
        open_sources([*data, valid], format=format)  # refuses mixed persona variants
    examples = read_examples(data, purpose="train", format=format)
    held_out = read_examples([valid], purpose="eval", format=format) if valid else None

    from retriever.training.fit import train_model
    from retriever.training.machine import keep_freed_memory

    keep_freed_memory()
    shape = {"arch": arch, "history": history, "use_persona": False if no_persona else None}
    record = train_model(
        examples,
        output,
        valid=held_out,
        init=init,
        shape={name: value for name, value in shape.items() if value is not None},
        settings=Settings(
            epochs=epochs, batch_size=batch_size, learning_rate=learning_rate, dropout=dropout, seed=seed
        ),
        device=device,
    )
    show(record, as_json)

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

from corpora.errors import InputError
from corpora.names import choices, quoted
from retriever.cli.options import (
    Catalog,
    Data,
    Format,
    Json,
    ModelPath,
    Output,
    Profile,
    Turns,
    Where,
    filter_from,
)
from retriever.cli.output import printable, show
from retriever.recommendation.config import DEFAULT_PARTS, PARTS, HeadConfig

app = Typer(
    help="Recommend items: train a head, measure it, or rank a catalogue.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

_DEFAULT = HeadConfig()
_REC = "A folder made by `retriever rec train`, or an index with a catalogue."


@app.command()
def train(
    data: Data,
    catalog: Annotated[Path, Option(metavar="PATH", help="The items that the dialogues name.")],
    output: Output,
    valid: Annotated[Path | None, Option(metavar="DATA", help="Dialogues to measure the result on.")] = None,
    learn_valid: Annotated[
        bool,
        Option(
            "--learn-valid", help="Train on --valid too, once the settings are chosen. Nothing is measured."
        ),
    ] = False,
    model: ModelPath = None,
    add: Annotated[
        list[str] | None, Option("--with", metavar="PART", help=f"Switch on one of {', '.join(PARTS)}.")
    ] = None,
    without: Annotated[list[str] | None, Option(metavar="PART", help="Switch one off.")] = None,
    members: Annotated[
        int, Option(min=1, max=16, help="Of the ensemble. Each adds to a turn's time.")
    ] = _DEFAULT.members,
    epochs: Annotated[int, Option(min=1)] = _DEFAULT.epochs,
    half_life: Annotated[
        float, Option(min=0.01, help="A dialogue's weight halves over this share of the data, going back.")
    ] = _DEFAULT.half_life,
    seed: Annotated[int, Option(min=0, max=2**31)] = 0,
    device: Annotated[Literal["auto", "cpu", "cuda"], Option()] = "auto",
    format: Format = None,
    as_json: Json = False,
) -> None:
    """Train a recommendation head on dialogues in which items are named, oldest first."""
    for part in (*(add or ()), *(without or ())):
        if part not in PARTS:
            raise InputError(f"The head has no part {quoted(part)}. {choices(part, PARTS)}")
    if learn_valid and not valid:
        raise InputError("--learn-valid needs --valid.")
    from retriever import Recommender
    from retriever.evaluation.items import evaluate_items, held_out_dialogues
    from retriever.rec_training.train import train_recommender

    parts = tuple(
        part for part in PARTS if part in (*DEFAULT_PARTS, *(add or ())) and part not in (without or ())
    )
    config = HeadConfig(parts, members=members, epochs=epochs, half_life=half_life, seed=seed)
    held_out = held_out_dialogues(valid, None, format, for_training=learn_valid) if valid else []
    also = held_out if learn_valid else []
    record = train_recommender(
        data, catalog, output, config, also=also, model=model, format=format, device=device
    )
    if held_out and not learn_valid:
        record["valid"] = evaluate_items(held_out, Recommender.load(output))
    show(record, as_json)


@app.command("eval")
def evaluate(
    data: Annotated[Path, Argument(metavar="DATA", help="Dialogues in which items are named.")],
    model: Annotated[Path, Option(metavar="REC", help=_REC)],
    split: Annotated[str | None, Option(help="valid if left out, else test, else the only one.")] = None,
    served: Annotated[
        bool, Option("--served", help="Also as served: titles typed in lower case, own linker, filters on.")
    ] = False,
    replies: Annotated[
        bool, Option("--replies", help="Also hits@1/20 on the replies that contain items.")
    ] = False,
    format: Format = None,
    as_json: Json = False,
) -> None:
    """Measure how high the items that the recommender named are ranked. Ties count against them."""
    from retriever import Recommender
    from retriever.evaluation.item_replies import evaluate_replies
    from retriever.evaluation.items import evaluate_items, evaluate_served, held_out_dialogues

    recommender, dialogues = Recommender.load(model), held_out_dialogues(data, split, format)
    figures = evaluate_items(dialogues, recommender)
    figures |= evaluate_served(dialogues, recommender) if served else {}
    figures |= {"replies": evaluate_replies(dialogues, recommender)} if replies else {}
    if as_json:
        show(figures, as_json)
    else:
        _print_figures(figures, "")


@app.command()
def items(
    turns: Turns,
    model: Annotated[Path | None, Option(metavar="REC", help=_REC)] = None,
    catalog: Catalog = None,
    profile: Profile = None,
    where: Where = None,
    k: Annotated[int, Option("-k", help="How many items.")] = 10,
    as_json: Json = False,
) -> None:
    """Print the best items for a conversation, and why."""
    from contextlib import nullcontext

    from retriever import Model, Recommender
    from retriever.recommendation.build import from_catalog

    if (model is None) == (catalog is None):
        raise InputError("Give either --model or --catalog.")
    limits = filter_from(where)
    with (
        from_catalog(catalog, Model.load())
        if catalog
        else nullcontext(Recommender.load(model or "")) as recommender
    ):
        found = recommender.recommend(turns, profile=profile, k=k, where=limits)
    if as_json:
        show({"items": list(map(asdict, found))}, as_json)
    else:
        for item in found:
            print(printable(f"{item.score:6.2f}  {item.id}  {item.title}: {item.because}"))


@app.command()
def templates(language: Annotated[Literal["en", "zh"], Option()] = "en") -> None:
    """Print the shipped templates and small talk as a table, to edit and give to `index`."""
    from retriever.models.files import SHOP_LINES, in_chinese

    print((in_chinese(SHOP_LINES) if language == "zh" else SHOP_LINES).read_text(encoding="utf-8"), end="")


def _print_figures(figures: dict[str, Any], label: str) -> None:
    intervals = figures.get("intervals", {})
    cells = [
        f"{name} {value:{'.3f' if isinstance(value, float) else ','}}"
        + (" [{:.3f}, {:.3f}]".format(*intervals[name]) if name in intervals else "")
        for name, value in figures.items()
        if isinstance(value, int | float)
    ]
    if cells:
        print(f"{label:26}" + "  ".join(cells))
    for name, value in figures.items():
        if isinstance(value, dict) and name != "intervals":
            _print_figures(value, f"{label} {name}".strip())

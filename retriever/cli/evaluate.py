import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from corpora.errors import InputError
from retriever.cli.options import Format, Json, ModelPath, OnDevice, Precise, PreciseModel, precise_from
from retriever.cli.output import show


def evaluate(
    data: Annotated[Path, Argument(metavar="DATA", help="A corpus folder, or a file of dialogues.")],
    model: ModelPath = None,
    candidates: Annotated[
        int | None, Option(min=2, help="Rank among this many: the gold reply and seeded distractors.")
    ] = None,
    index: Annotated[Path | None, Option(help="Rank the gold reply among this whole index.")] = None,
    split: Annotated[str | None, Option(help="valid if left out, else test, else the only one.")] = None,
    limit: Annotated[
        int | None, Option(min=1, help="Score a fixed random sample of this many examples.")
    ] = None,
    same_subreddit: Annotated[
        bool, Option("--same-subreddit", help="Draw the distractors from each example's own subreddit.")
    ] = False,
    same_topic: Annotated[
        bool, Option("--same-topic", help="Draw the distractors from the topic of each example's goal.")
    ] = False,
    seed: Annotated[int, Option(min=0, help="For the distractors.")] = 0,
    no_persona: Annotated[bool, Option("--no-persona", help="Withhold the personas.")] = False,
    raw: Annotated[bool, Option("--raw", help="Run in float32, with no re-ranking.")] = False,
    precise: Precise = False,
    precise_model: PreciseModel = None,
    device: OnDevice = "cpu",
    guard: Annotated[
        bool, Option(help="With --index: choose as the engine does, not by score alone.")
    ] = True,
    bm25: Annotated[bool, Option(help="Add a BM25 row.")] = True,
    per_example: Annotated[
        Path | None, Option(help="Write each example's rank to this new JSON Lines file.")
    ] = None,
    format: Format = None,
    as_json: Json = False,
) -> None:
    """Measure how often the true reply ranks first. Ties count against it."""
    from corpora.examples import read_examples
    from retriever import Engine, Model
    from retriever.evaluation.report import evaluate

    if index and (model or candidates or same_subreddit or same_topic):
        raise InputError(
            "An index brings its own model and candidates. "
            "Leave out --model, --candidates, --same-subreddit and --same-topic."
        )
    if per_example and (per_example.exists() or not per_example.parent.is_dir()):
        raise InputError(
            f"{per_example} exists, or its folder does not. Give --per-example a new file's name."
        )
    examples = read_examples([data], purpose="eval", split=split, format=format, limit=limit)
    options: dict[str, Any] = {
        "float32": raw,
        "rerank": not raw,
        "precise": precise_from(precise, precise_model),
        "device": device,
    }
    scorer = Engine.load(index, **options) if index else Model.load(model, **options)
    report = evaluate(
        examples,
        scorer,
        candidates=candidates,
        seed=seed,
        use_persona=not no_persona,
        same_forum=same_subreddit,
        same_topic=same_topic,
        bm25=bm25,
        guard=guard,
    )
    if per_example:
        with per_example.open("x") as file:
            file.writelines(json.dumps(row) + "\n" for row in report.examples)
    if as_json:
        show(report.figures, as_json)
    else:
        _print_table(report.figures)


def _print_table(figures: dict[str, Any]) -> None:
    print("{examples:,} examples, {candidates:,} candidates ({protocol}), 95% intervals".format_map(figures))
    print(" " * 7 + "".join(f"{name:23}" for name in figures["intervals"]).rstrip())
    for label, row in (("model", figures), ("BM25", figures.get("bm25"))):
        if row:
            cells = (
                f"{row[name]:.3f} [{low:.3f}, {high:.3f}]" for name, (low, high) in row["intervals"].items()
            )
            print(f"{label:7}" + "   ".join(cells))
    if subset := figures.get("with_persona"):
        print(f"hits@1 is {subset['hits@1']:.3f} on the {subset['examples']:,} examples that have a persona.")
    for name, value in figures.get("replies", {}).items():
        if isinstance(value, float):
            print(f"{name:23}{value:.3f}")

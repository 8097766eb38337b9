"""The comparisons of Mazaré et al. (2018) at this data's scale, and the default encoder on Reddit."""

from dataclasses import replace
from pathlib import Path
from typing import get_args

import polars as pl
import typer

from benchmarks.common import REPLIES, TRAIN, Data, report
from benchmarks.lab import Lab, gain, hits, minutes
from corpora.examples import read_examples
from corpora.sources import read_turns
from persona.rules import TOKENS
from persona.settings import Strategy
from retriever import Engine
from retriever.evaluation.candidates import drawn_candidates, forum_candidates
from retriever.evaluation.ranks import bm25_among_candidates

app = typer.Typer()

_FOLDER = Path("runs/paper")
_AS_IN_THE_PAPER = ("--arch", "memory", "--history", 1, "--max-tokens", 64)
_GENTLY = ("--batch-size", 128, "--learning-rate", 1e-4)
_TEST_EXAMPLES = 10_000
_TEST = ("--split", "test", "--candidates", 100, "--limit", _TEST_EXAMPLES)
_USUAL = ("rules", 20)
_SAMPLES = {
    "Where do you come from?": ["I am from New York.", "I live in India."],
    "What do you do?": ["I am a teacher.", "I study biology."],
    "What is your favorite food?": ["I love pizza.", "I am a vegetarian."],
}


def reddit_model(lab: Lab, encoder: str, personas: tuple[str, int] | None, *flags: str) -> Path:
    corpus = lab.corpus(*personas or _USUAL)
    name = f"{encoder}-{corpus.name if personas else 'none'}{''.join(flags)}"
    flags += () if personas else ("--no-persona",)
    return lab.made(name, "train", corpus, "--encoder", encoder, "--epochs", 1, *_AS_IN_THE_PAPER, *flags)


def reddit_ranks(lab: Lab, encoder: str, personas: tuple[str, int] | None, *flags: str) -> pl.DataFrame:
    return lab.ranks(reddit_model(lab, encoder, personas, *flags), lab.corpus(*personas or _USUAL), *_TEST)


@app.command()
def encoders(data: Data, folder: Path = _FOLDER, jobs: int | None = None) -> None:
    """Each encoder, with and without the persona."""
    lab = Lab(data, folder, jobs)
    cases = [
        (lab, encoder, personas) for encoder in ("transformer", "lstm", "bow") for personas in (None, _USUAL)
    ]
    results = lab.each(reddit_ranks, cases)
    for number, (case, ranks) in enumerate(zip(cases, results, strict=True)):
        gains = {"gain": gain(ranks, results[number - 1])} if case[2] else {}
        report(
            reddit_model(*case).name, **hits(ranks, 1, 3, 10), **gains, minutes=minutes(reddit_model(*case))
        )


@app.command()
def strategies(data: Data, folder: Path = _FOLDER, jobs: int | None = None, encoder: str = "bow") -> None:
    """Each way to choose personas, with 20 and 100 sentences at most."""
    lab = Lab(data, folder, jobs)
    choices = [(strategy, most) for most in (100, 20) for strategy in reversed(get_args(Strategy))]
    without, *results = lab.each(reddit_ranks, [(lab, encoder, personas) for personas in (None, *choices)])
    report("no persona", **hits(without, 1))
    for personas, ranks in zip(choices, results, strict=True):
        model = reddit_model(lab, encoder, personas)
        gains = {"gain": gain(ranks, without), "gain_from_20_sentences": gain(ranks, without, 20)}
        report(model.name, **hits(ranks, 1), **gains, minutes=minutes(model))


@app.command()
def typing(data: Data, folder: Path = _FOLDER, jobs: int | None = None, encoder: str = "bow") -> None:
    """The gain when the model also sees how each author types: case, and the kind of quotation mark."""
    lab = Lab(data, folder, jobs)
    choices = [_USUAL, ("random-from-user", 20), ("random-from-dataset", 20)]
    cases = [(lab, encoder, personas, "--keep-case") for personas in (*choices, None)]
    *results, without = lab.each(reddit_ranks, cases)
    report("no persona", **hits(without, 1))
    for (strategy, _), ranks in zip(choices, results, strict=True):
        report(strategy, **hits(ranks, 1), gain=gain(ranks, without))


def transferred_model(lab: Lab, name: str) -> Path:
    if name == "reddit":
        return reddit_model(lab, "transformer", _USUAL)
    start = (
        ("--encoder", "transformer")
        if name == "personachat"
        else ("--init", transferred_model(lab, "reddit"))
    )
    return lab.made(f"transformer-{name}", "train", lab.data / TRAIN, *start, *_AS_IN_THE_PAPER)


@app.command()
def transfer(data: Data, folder: Path = _FOLDER, jobs: int | None = None) -> None:
    """PERSONA-CHAT only, Reddit only, and Reddit then PERSONA-CHAT; each scored on both."""
    lab = Lab(data, folder, jobs)

    def score(name: str) -> None:
        model = transferred_model(lab, name)
        figures = {"reddit": hits(lab.ranks(model, lab.corpus(*_USUAL), *_TEST), 1)}
        for personas in ("original", "revised"):
            figures[personas] = hits(lab.ranks(model, data / f"convai2/valid_self_{personas}.txt"), 1)
        report(name, **figures, minutes=minutes(model))

    lab.each(score, [("personachat",), ("reddit",), ("fine-tuned",)])


@app.command()
def samples(data: Data, folder: Path = _FOLDER) -> None:
    """The best reply of at most 10 tokens among the million, for personas of one sentence."""
    lab, short = Lab(data, folder), folder / "short-replies.parquet"
    models = {name: transferred_model(lab, name) for name in ("reddit", "fine-tuned")}
    replies = pl.concat(read_turns([data / REPLIES])).select("text", sentence="text")
    replies.filter(TOKENS.list.len() <= 10).select("text").write_parquet(short)
    for name, model in models.items():
        engine = Engine.load(lab.made(f"index-{name}", "index", short, "--model", model))
        for context, personas in _SAMPLES.items():
            for persona in personas:
                (reply,) = engine.reply([context], persona=[persona], k=1)
                report(name, among=len(engine), context=context, persona=persona, reply=reply.text)


@app.command()
def default(data: Data, folder: Path = _FOLDER, jobs: int | None = None, epochs: float = 0.1) -> None:
    """The pre-trained encoder, with the default architecture and personas, against BM25."""
    lab = Lab(data, folder, jobs)
    corpus = lab.corpus("rules+classifier", 20)

    def ranks(name: str, *flags: str) -> list[pl.DataFrame]:
        model = lab.made(name, "train", corpus, "--epochs", epochs, *_GENTLY, *flags)
        return [lab.ranks(model, corpus, *_TEST, *more) for more in ([], ["--same-subreddit"])]

    results = lab.each(ranks, [("default",), ("default-none", "--no-persona")])
    examples = read_examples([corpus], purpose="eval", split="test", limit=_TEST_EXAMPLES)
    protocols = {
        "any subreddit": (examples, drawn_candidates(examples, 100, 0)),
        "same subreddit": forum_candidates(examples, 100, 0),
    }
    for (name, (scored, sets)), ours, without in zip(protocols.items(), *results, strict=True):
        report(
            name,
            examples=len(ours),
            **hits(ours, 1, 3, 10),
            no_persona=hits(without, 1),
            gain=gain(ours, without),
        )
        queries = {
            "as in eval": scored,
            "last turn": [replace(e, persona=(), history=e.history[-1:]) for e in scored],
            "last two turns": [replace(e, persona=()) for e in scored],
            "all turns, the last thrice": [
                replace(e, persona=(), history=(" ".join([*e.history, *e.history[-1:] * 2]),)) for e in scored
            ],
        }
        for query, asked in queries.items():
            report(
                f"BM25, {query}",
                **hits(pl.DataFrame({"rank": list(bm25_among_candidates(asked, sets))}), 1, 3, 10),
            )


@app.command()
def default_as_in_the_paper(data: Data, folder: Path = _FOLDER, jobs: int | None = None) -> None:
    """The pre-trained encoder where a persona has most to add: one turn of context, and larger personas."""
    lab = Lab(data, folder, jobs)
    corpus = lab.corpus(*_USUAL)

    def ranks(name: str, *flags: str) -> pl.DataFrame:
        model = lab.made(name, "train", corpus, "--epochs", 0.04, *_GENTLY, *_AS_IN_THE_PAPER, *flags)
        return lab.ranks(model, corpus, *_TEST)

    ours, without = lab.each(ranks, [("pretrained-rules-20",), ("pretrained-none", "--no-persona")])
    report("pre-trained", **hits(ours, 1), no_persona=hits(without, 1), gain=gain(ours, without))


if __name__ == "__main__":
    app()

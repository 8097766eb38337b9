"""The models and banks of DuRecDial 2.0's five tasks. Each step is skipped if its folder is there."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import TRAIN, run_retriever
from corpora.artifacts import MANIFEST
from corpora.example import Example
from corpora.examples import read_examples
from retriever.training.holdout import hold_out
from retriever.training.settings import Settings

LANGUAGES = ("en", "zh")


class Recipe(NamedTuple):
    languages: tuple[str, ...]
    epochs: float
    has_extra: bool = False  # the further English dialogues


MODELS = {
    "en": Recipe(("en",), 6),
    "zh": Recipe(("zh",), 6),
    "both": Recipe(LANGUAGES, 3),  # six passes over each reply too
    "more-en": Recipe(("en",), 4, has_extra=True),
}
_SETTINGS = Settings(batch_size=64, frozen=6)


def files(data: Path, language: str, *splits: str) -> list[Path]:
    return [data / f"durecdial2/{language}_{split}.txt" for split in splits]


@cache
def examples(data: Path, context: str, reply: str, split: str) -> list[Example]:
    """The files are parallel, so a crossed task takes its history from the other language's."""
    if context != reply:
        pairs = zip(examples(data, context, context, split), examples(data, reply, reply, split), strict=True)
        return [replace(own, history=other.history) for other, own in pairs]
    if split == "train":
        return read_examples(files(data, reply, "train"), purpose="train")
    return read_examples(files(data, reply, "dev", "train"), purpose="eval")  # padded with training triples


def chat_model(data: Path, runs: Path) -> Path:
    """Trained on English PERSONA-CHAT alone. The others start from it."""
    if not _is_done(model := runs / "chat"):
        options = "--init multilingual --epochs 1 --freeze 6 --learning-rate 1e-4"
        run_retriever("train", data / TRAIN, "-o", model, *options.split())
    return model


def task_model(data: Path, runs: Path, name: str) -> Path:
    """One for both languages also learns from the crossed tasks."""
    if not _is_done(model := runs / name):
        from retriever.training.fit import train_model
        from retriever.training.machine import keep_freed_memory

        keep_freed_memory()
        languages, epochs, has_extra = MODELS[name]
        every = [e for reply in languages for said in languages for e in examples(data, said, reply, "train")]
        train, valid = hold_out(every, _SETTINGS.seed)
        if has_extra:
            english = read_examples(files(data, "en", "train", "train_extra"), purpose="train")
            train += english[len(examples(data, "en", "en", "train")) :]
        init = chat_model(data, runs)
        train_model(train, model, valid=valid, init=str(init), settings=replace(_SETTINGS, epochs=epochs))
    return model


def bank(data: Path, runs: Path, name: str, languages: Sequence[str], model: Path | None) -> Path:
    """Of training replies only. It is not screened, since addresses are among the facts."""
    if not _is_done(index := runs / f"{name}-index"):
        sources = [path for language in languages for path in files(data, language, "train")]
        run_retriever("index", *sources, "-o", index, "--no-screen", *(["--model", model] if model else []))
    return index


def _is_done(folder: Path) -> bool:
    return (folder / MANIFEST).exists()

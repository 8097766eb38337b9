"""Dialogues and a catalogue in, a recommender folder out."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from time import perf_counter
from typing import Any

import msgspec

from corpora.drafts import Draft, write_artifact
from corpora.errors import InputError
from corpora.examples import TRAINING_SPLITS
from corpora.progress import progress
from retriever.models.files import copy_compact
from retriever.models.model import Model
from retriever.rec_training.course import Material, build_course, encode_turns, recency
from retriever.rec_training.export import export_head
from retriever.rec_training.fit import Course, fit_member, stages
from retriever.rec_training.linking import fit_linker
from retriever.recommendation import head
from retriever.recommendation.build import copy_recommender, from_catalog
from retriever.recommendation.config import HeadConfig
from retriever.recommendation.dialogues import Dialogue, is_marked, link_dialogues, read_dialogues
from retriever.recommendation.inputs import MOST_TURNS, Vocabulary
from retriever.recommendation.recommender import Recommender
from retriever.training.machine import choose_device, keep_freed_memory


def train_recommender(
    paths: Sequence[Path],
    catalog: Path,
    output: str | Path,
    config: HeadConfig,
    *,
    also: Sequence[Dialogue] = (),
    model: str | None = None,
    format: str | None = None,
    device: str = "auto",
) -> dict[str, Any]:
    """`also` are more dialogues from the same period, which give no templates. Returns the head's record."""
    started, device, dialogues = perf_counter(), choose_device(device), training_dialogues(paths, format)
    loaded = Model.load(model)
    loaded.require_readable([dialogue[-1].text for dialogue in dialogues], "The dialogues")
    with write_artifact(output, "recommender") as draft, from_catalog(catalog, loaded) as base:
        material = gather(dialogues, also, base)
        course = build_course(material, base, config.half_life)
        write_head(draft, base, config, *course, linker_weights(material, base, config), device)
        draft.info["head"]["seconds"] = round(perf_counter() - started)
    return {"items": draft.info["catalog"]["items"], **draft.info["head"]}


def training_dialogues(paths: Sequence[Path], format: str | None = None) -> list[Dialogue]:
    by_split = read_dialogues(paths, format)
    if not (dialogues := [dialogue for split in TRAINING_SPLITS for dialogue in by_split.get(split, ())]):
        raise InputError(
            f"{', '.join(map(str, paths))} has no training dialogues"
            + (
                f", only {' and '.join(by_split)}. Relabel them with `retriever ingest --split train`."
                if by_split
                else ". Give some."
            )
        )
    return dialogues


def gather(dialogues: Sequence[Dialogue], also: Sequence[Dialogue], base: Recommender) -> Material:
    ages = [1 - number / len(own) for own in (dialogues, also) for number in range(len(own))]
    cut = [dialogue[:MOST_TURNS] for dialogue in (*dialogues, *also)]
    gives_templates = [number < len(dialogues) for number in range(len(cut))]
    return Material(
        cut, link_dialogues(cut, base.linker), encode_turns(cut, base.model.encoder), ages, gives_templates
    )


def linker_weights(material: Material, base: Recommender, config: HeadConfig) -> dict[str, float]:
    """Only dialogues with marks teach it: the others were linked by its defaults."""
    weights = recency(material.ages, config.half_life)
    marked = [number for number, dialogue in enumerate(material.dialogues) if is_marked(dialogue)]
    turns = list(chain(*(material.linked[number] for number in marked)))
    return fit_linker(
        base.linker, turns, [weights[number] for number in marked for _ in material.linked[number]]
    )


def write_head(
    draft: Draft,
    base: Recommender,
    config: HeadConfig,
    course: Course,
    vocabulary: Vocabulary,
    templates: list[str],
    linker: dict[str, float],
    device: str = "cpu",
) -> None:
    keep_freed_memory()
    with progress(
        "Training", total=config.members * sum(dict(stages(config)).values()), unit="epochs"
    ) as bar:
        members = [
            fit_member(config, course, config.seed + number, device, bar.update)
            for number in range(config.members)
        ]
    copy_compact(base.artifact, draft)
    copy_recommender(base.artifact, draft)
    export_head(members, course, draft.path(head.GRAPH))
    draft.path(head.VOCABULARY).write_bytes(msgspec.json.encode(vocabulary))
    draft.path(head.LINKER).write_text(json.dumps(linker))
    draft.path(head.TEMPLATES).write_text(json.dumps(templates, indent=0))
    draft.info["head"] = {"dialogues": len(course.lessons), "templates": len(templates), **asdict(config)}

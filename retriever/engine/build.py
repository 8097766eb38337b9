"""Replies in, an index folder out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpora.artifacts import file_checksum, open_artifact
from corpora.catalog.read import read_catalog
from corpora.characters import read_characters
from corpora.drafts import write_artifact
from corpora.errors import InputError
from corpora.job import Job
from corpora.sources import read_turns
from corpora.workers import open_workers
from retriever.engine.cast import check_cast
from retriever.engine.characters import save_personas
from retriever.engine.distinct import distinct_rows, read_rows
from retriever.engine.limits import RECALL_TARGET
from retriever.engine.part_writer import write_part
from retriever.engine.screening import Screening, readable
from retriever.engine.shipped_lines import with_frames, with_shop_lines
from retriever.items.catalog import catalog_columns
from retriever.items.stocking import write_catalog
from retriever.models.config import Device
from retriever.models.files import copy_compact, open_model
from retriever.models.model import Model
from retriever.recommendation.build import copy_recommender


def build_index(
    paths: Sequence[Path],
    output: str | Path,
    *,
    model: str | Path | None = None,
    format: str | None = None,
    text_column: str | None = None,
    recall: float = RECALL_TARGET,
    personas: Path | None = None,
    catalog: Path | None = None,
    recommender: Path | None = None,
    screen: bool = True,
    frames: bool = False,
    ray: str | None = None,
    device: Device = "cpu",
) -> dict[str, Any]:
    """Index reply banks, or the responses of dialogues, and return what the manifest records."""
    if not 0 < recall <= 1:
        raise InputError(f"The recall target is {recall}. Give a share above 0 and up to 1.")
    if recommender and (catalog or model):
        raise InputError("A recommender brings its own catalogue and model. Leave out --catalog and --model.")
    if ray and device != "cpu":
        raise InputError("A Ray cluster encodes on its CPUs. Leave out --ray or --device.")
    needs_bank = paths or not (catalog or recommender or frames)
    turns = read_turns(paths, format=format, text_column=text_column, personas=False) if needs_bank else None
    listing = read_catalog(catalog) if catalog else None
    trained = open_artifact(recommender, "recommender") if recommender else None
    characters = read_characters(personas) if personas else {}
    loaded = Model(trained or open_model(model), device=device)
    with write_artifact(output, "index") as draft, open_workers(1, ray) as workers:
        copy_compact(loaded.artifact, draft)
        save_personas(draft, characters)
        if listing:
            write_catalog(draft, listing, loaded.encoder)
        elif trained:
            copy_recommender(trained, draft)
        if listing or trained:
            turns = with_shop_lines(turns, catalog_columns(draft.info), trained, chinese=loaded.reads_chinese)
        turns = readable(turns or (), loaded, ", ".join(map(str, paths)))
        turns = with_frames(turns, chinese=loaded.reads_chinese) if frames else turns
        screening = Screening(screen)
        # All the input is read first, so that a bad line is found before the long work.
        with distinct_rows(screening.passed(turns), draft, ", ".join(map(str, paths))) as rows:
            if characters:
                check_cast(characters, rows.labels())
            draft.info.update(
                replies=rows.kept,
                duplicates_dropped=rows.duplicates,
                screened=screening.counts if screen else None,
                recall_target=recall,
                segments_written=0,
            )
            job = None
            if ray:
                job = Job(draft.resume_folder.absolute(), workers).within(
                    loaded.artifact.checksum, file_checksum(rows.path)
                )
            draft.info["segments"] = [write_part(draft, loaded, (), read_rows(rows.path), rows.kept, job)]
    return draft.info

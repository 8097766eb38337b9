"""The files of a model. An index holds the same ones, less the float32 weights."""

import shutil
from pathlib import Path

from corpora.artifacts import Artifact, open_artifact
from corpora.drafts import Draft

SHIPPED = Path(__file__).parents[1] / "data"
DEFAULT_MODEL = SHIPPED / "model"
PRECISE_MODEL = SHIPPED / "precise"
STARTER_REPLIES = SHIPPED / "starter" / "replies.txt"
STARTER_PERSONAS = SHIPPED / "starter" / "personas"
FRAMES = SHIPPED / "frames.csv"
SHOP = SHIPPED / "shop"
SHOP_LINES, DEMO_CATALOG = SHOP / "lines.csv", SHOP / "books.csv"

FOLDER = "model/"
BASE = FOLDER + "base/"
TOKENIZER = FOLDER + "tokenizer.json"
FLOAT_WEIGHTS = FOLDER + "float32.safetensors"
INT8_WEIGHTS = FOLDER + "int8.safetensors"
QUERIES = FOLDER + "queries.safetensors"


def in_chinese(lines: Path) -> Path:
    return lines.with_suffix(".zh.csv")


def graph_file(stage: str) -> str:
    return f"{FOLDER}{stage}.onnx"


def open_model(path: str | Path | None) -> Artifact:
    return open_artifact(
        DEFAULT_MODEL if path in (None, "default") else Path(path), "model", "index", "recommender"
    )


def copy_compact(model: Artifact, draft: Draft) -> None:
    """Copy a model without its float32 weights. It still serves, and fine-tunes from the rounded ones."""
    for name in model.files_in(FOLDER):
        if name != FLOAT_WEIGHTS:
            shutil.copyfile(model.path(name), draft.path(name))
    draft.info.update({key: model.info[key] for key in ("network", "training")})

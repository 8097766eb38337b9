"""A retrieval-based persona dialogue engine."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from corpora.errors import InputError

if TYPE_CHECKING:
    from retriever.engine.engine import Engine, Reply
    from retriever.models.model import Model

__all__ = ["Engine", "InputError", "Model", "Reply"]

_HOMES = {"Engine": "engine.engine", "Reply": "engine.engine", "Model": "models.model"}


def __getattr__(name: str) -> Any:
    # On first use, so that `--help` is quick and training needs no FAISS.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"retriever.{_HOMES[name]}"), name)

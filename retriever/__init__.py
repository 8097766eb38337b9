"""A retrieval-based persona dialogue engine."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from corpora.errors import InputError

if TYPE_CHECKING:
    from retriever.engine.engine import Engine
    from retriever.engine.queries import Answer, Query, Reply
    from retriever.models.model import Model
    from retriever.recommendation.ranking import Recommended
    from retriever.recommendation.recommender import Recommender

__all__ = ["Answer", "Engine", "InputError", "Model", "Query", "Recommended", "Recommender", "Reply"]

_HOMES = {"Engine": "engine.engine", "Model": "models.model"}
_HOMES |= dict.fromkeys(("Answer", "Query", "Reply"), "engine.queries")
_HOMES |= {"Recommended": "recommendation.ranking", "Recommender": "recommendation.recommender"}


def __getattr__(name: str) -> Any:
    # On first use, so that `--help` is quick and training needs no FAISS.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"retriever.{_HOMES[name]}"), name)

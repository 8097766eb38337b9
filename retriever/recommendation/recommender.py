"""A catalogue with all that chooses from it."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from corpora.artifacts import Artifact, open_artifact
from corpora.errors import InputError
from retriever.items.catalog import Catalog
from retriever.items.intents import Intents
from retriever.items.limits import Limit, Limits
from retriever.items.linker import Linked, Linker
from retriever.models.checks import as_persona, as_texts
from retriever.models.model import Model
from retriever.recommendation import head
from retriever.recommendation.content import Weights
from retriever.recommendation.ranking import Blend, Ranking, Recommended
from retriever.recommendation.wishes import read_wishes
from retriever.words import Rarity

MOST_ITEMS = 10_000  # in one answer


class Recommender:
    """Ranks items for a conversation. Threads may share one."""

    def __init__(self, artifact: Artifact, model: Model, earlier: "Recommender | None" = None) -> None:
        """What an `earlier` state of the folder has loaded is not loaded again."""
        if "catalog" not in artifact.info:
            raise no_catalog()
        self.artifact: Artifact = artifact
        self.model = model
        self.catalog: Catalog = Catalog(artifact, earlier.catalog.shelves if earlier else ())
        self.limits, self.intents = Limits(self.catalog), Intents(artifact, model.encoder)
        self.weights, self.blend = Weights(), Blend()
        self.head: head.Head | None = None
        if files := artifact.files_in(head.FOLDER):
            is_same = earlier and earlier.artifact.files_in(head.FOLDER) == files
            trained = (
                earlier.head.trained if earlier and earlier.head and is_same else head.Trained.load(artifact)
            )
            self.head = head.Head(trained, self.catalog, model.encoder)
        weights = self.head.trained.linker_weights if self.head else None
        self.linker = Linker(self.catalog, Rarity(model.encoder.tokenizer), weights)

    @classmethod
    def load(cls, path: str | Path) -> "Recommender":
        """Open a folder made by `retriever rec train`, or an index that has a catalogue."""
        artifact = open_artifact(path, "recommender", "index")
        return cls(artifact, Model(artifact))

    def recommend(
        self,
        history: Sequence[str],
        *,
        profile: Sequence[str] | None = None,
        k: int = 10,
        where: Mapping[str, Any] | None = None,
        exact: bool = False,
    ) -> list[Recommended]:
        """The `k` best items that pass the limits and that neither side has named, best first."""
        if not 1 <= k <= MOST_ITEMS:
            raise InputError(f"k is {k}. Ask for 1 to {MOST_ITEMS:,} items.")
        turns = as_texts(history, "history")
        self.model.require_readable(turns[-1:], "The last turn")
        ranking = self.consider(turns, as_persona(profile, "profile"), self.limits.check(where))
        rows, scores = ranking.best(k, exact)
        return list(map(ranking.recommended, rows.tolist(), scores.tolist()))

    def consider(self, history: Sequence[str], profile: Sequence[str], limits: Iterable[Limit]) -> Ranking:
        """From checked arguments. Nothing is scored until it is asked for."""
        return self.ranking(
            list(map(self.linker.read, history)), list(map(self.linker.read, profile)), limits
        )

    def ranking(self, turns: list[Linked], profile: list[Linked], limits: Iterable[Limit] = ()) -> Ranking:
        wishes = read_wishes(self.catalog, turns, profile)
        wishes.limits += limits
        allowed = self.limits.allowed(wishes.limits)
        return Ranking(self.catalog, self.model.encoder, self.head, wishes, allowed, self.weights, self.blend)


def no_catalog() -> InputError:
    return InputError("The index has no catalogue. Build it with `--catalog` or `--recommender`.")

"""The one engine behind the command line, the Python API and the server."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from retriever.engine.bank import Bank
from retriever.engine.live import LiveIndex
from retriever.engine.queries import Answer, Query, Reply
from retriever.models.checks import Goals, Knowledge, as_texts
from retriever.models.config import Device
from retriever.models.model import Model, Precise
from retriever.recommendation.recommender import Recommender

_ANSWERED_AT_ONCE = 64


class Engine:
    """Answers from an index, with the model it carries, and follows its changes. Threads may share one."""

    def __init__(self, index: LiveIndex) -> None:
        self.index = index

    @classmethod
    def load(
        cls,
        path: str | Path,
        *,
        float32: bool = False,
        rerank: bool = True,
        precise: Precise = False,
        device: Device = "cpu",
    ) -> "Engine":
        """Open a folder made by `retriever index`. The options are those of `Model.load`."""
        return cls(LiveIndex(Path(path), float32=float32, rerank=rerank, precise=precise, device=device))

    @property
    def model(self) -> Model:
        return self.index.current().model

    @property
    def bank(self) -> Bank:
        return self.index.current().bank

    @property
    def characters(self) -> dict[str, list[str]]:
        """Each one's stored persona, which is empty if it only has lines."""
        return {name: list(persona) for name, persona in self.bank.filters.characters.values()}

    @property
    def recommender(self) -> Recommender:
        """Ranks the catalogue's items, with no reply around them."""
        return self.index.current().require_recommender()

    def __len__(self) -> int:
        return len(self.bank)

    def reply(
        self,
        history: Sequence[str],
        *,
        persona: Sequence[str] | None = None,
        k: int = 5,
        character: str | None = None,
        where: Mapping[str, Any] | None = None,
        exact: bool = False,
        allow_repeats: bool = False,
        profile: Sequence[str] | None = None,
        situation: str | None = None,
        goals: Goals = None,
        knowledge: Knowledge = None,
        language: str | None = None,
        recommend: bool | None = None,
        speak_persona: bool = False,
        guard: bool = True,
        temperature: float = 0.0,
        seed: int | None = None,
        min_confidence: float = 0.0,
        fallback: str | None = None,
    ) -> list[Reply]:
        """The `k` best replies, best first; fewer if no more may be said. `Query` describes the options."""
        query = Query(
            history,
            persona=persona,
            k=k,
            character=character,
            where=where,
            exact=exact,
            allow_repeats=allow_repeats,
            profile=profile,
            situation=situation,
            goals=goals,
            knowledge=knowledge,
            language=language,
            recommend=recommend,
            speak_persona=speak_persona,
            guard=guard,
            temperature=temperature,
            seed=seed,
            min_confidence=min_confidence,
            fallback=fallback,
        )
        return self.answer([query])[0].replies

    def answer(self, queries: Iterable[Query]) -> list[Answer]:
        """Many conversations at once, which is quicker than one by one."""
        snapshot = self.index.current()
        turns = list(map(snapshot.check, queries))
        starts = range(0, len(turns), _ANSWERED_AT_ONCE)
        return [answer for at in starts for answer in snapshot.answer(turns[at : at + _ANSWERED_AT_ONCE])]

    def add(
        self, replies: Iterable[str | Mapping[str, Any]], *, replace: bool = False, screen: bool | None = None
    ) -> dict[str, Any]:
        """Add texts, or rows with `text` and other columns, as `retriever add` does."""
        from retriever.engine.adding import add_replies, as_turns  # these bring in Polars

        return add_replies(self.index.folder, as_turns(replies), "`replies`", replace=replace, screen=screen)

    def remove(
        self,
        ids: Sequence[str] | None = None,
        *,
        texts: Sequence[str] | None = None,
        where: Mapping[str, Any] | None = None,
        character: str | None = None,
        missing_ok: bool = False,
    ) -> dict[str, Any]:
        """Remove replies, from the disk too, as `retriever remove` does."""
        from retriever.engine.removing import Wanted, remove_replies

        rows = [Wanted(text) for text in as_texts(texts, "texts")]
        named = None if ids is None and texts is None else (as_texts(ids, "ids"), rows)
        return remove_replies(
            self.index.folder, named, where=where, character=character, missing_ok=missing_ok
        )

    def add_items(self, items: Iterable[Mapping[str, Any]], *, replace: bool = False) -> dict[str, int]:
        """Add rows with `id`, `title` and other columns, as `retriever add --catalog` does."""
        from corpora.catalog.read import catalog_of
        from retriever.engine.item_changes import add_items

        return add_items(self.index.folder, catalog_of(items), replace=replace)

    def remove_items(self, ids: Sequence[str], *, missing_ok: bool = False) -> dict[str, int]:
        """Stop recommending items, as `retriever remove --item` does."""
        from retriever.engine.item_changes import remove_items

        return remove_items(self.index.folder, as_texts(ids, "ids"), missing_ok=missing_ok)

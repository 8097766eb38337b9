"""One turn over an index that has a catalogue: what it calls for, and how its lines are scored."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from indexes.codes import Floats, Rows
from retriever.engine.acts import Act, Heard, choose_act
from retriever.engine.bank import Bank
from retriever.engine.follow_ups import Asked, what_is_asked
from retriever.engine.queries import Reply, Turn
from retriever.engine.templates import ANSWER, ITEM_SLOT, REASON, Templates
from retriever.guard.files import calibration
from retriever.models.model import Context, Model
from retriever.models.replies import EncodedReplies
from retriever.recommendation.ranking import Ranking, Recommended
from retriever.recommendation.recommender import Recommender

Chosen = list[tuple[int, Reply]]  # with their rows, best first


@dataclass
class Advice:
    model: Model
    bank: Bank
    recommender: Recommender
    templates: Templates
    turn: Turn
    context: Context

    @cached_property
    def ranking(self) -> Ranking:
        return self.recommender.consider(self.turn.history, self.turn.profile, self.turn.limits)

    @cached_property
    def asked(self) -> list[Asked]:
        """What the last message may be asking about the item in focus."""
        templates = [
            one for kind in (ANSWER, REASON) for one in self.templates.of_kind(kind, self.turn.among)
        ]
        wishes = self.ranking.wishes
        asking = wishes.turns[-1]
        if asking.items and len(wishes.turns) > 2 and asking.free_forms() in (["and"], ["and", "the"]):
            asking = wishes.turns[-3]  # "And Emma?" asks the same again
        question = " ".join([*asking.free_forms(), *wishes.spoken.columns])
        return what_is_asked(question, templates, self.recommender.catalog.columns)

    @cached_property
    def _heard(self) -> Heard | None:
        if self.turn.query.recommend is not None or not "".join(self.turn.history[-1:]).strip():
            return None
        return Heard(self.ranking, self.recommender.intents)

    @cached_property
    def act(self) -> Act:
        if not self._heard:
            return Act.OFFER if self.turn.query.recommend else Act.TALK
        return choose_act(self._heard, lambda: self.asked)

    def is_plain(self, row: int, text: str) -> bool:
        """Any other line is only said when it is chosen for its items."""
        return row not in self.templates.by_row and not self.recommender.linker.items_in(text)

    def plain_bonuses(self, rows: Rows) -> Floats | float:
        """While the talk is of items, a head has its say in every reply."""
        is_on_topic = self.ranking.head and self._heard and self._heard.is_on_topic
        return self._bonuses(rows, self.bank.encoded(rows)) if is_on_topic else 0.0

    def scores(self, rows: Rows) -> Floats:
        """Of lines, ascending, before their items count."""
        encoded = self.bank.encoded(rows)
        return self.model.match(self.context, encoded) + self._bonuses(rows, encoded)

    def said(
        self, row: int, text: str, items: Iterable[Recommended] = (), score: float | None = None
    ) -> tuple[int, Reply]:
        reply_id, metadata = self.bank.id_and_metadata(row)
        score = float(self.scores(np.array([row]))[0]) if score is None else score
        return row, Reply(reply_id, text, score, tuple(items), metadata, calibration()["items"])

    def fixed(self, kind: str) -> Chosen:
        """A template that has no slots."""
        return [self.said(one.row, one.text) for one in self.templates.of_kind(kind, self.turn.among)[:1]]

    def _bonuses(self, rows: Rows, encoded: EncodedReplies) -> Floats:
        texts = (self.bank.text(row).replace(ITEM_SLOT, "") for row in rows.tolist())
        return self.ranking.reply_bonuses(encoded.codes.vectors(), texts)

"""A turn over an index that has a catalogue: it offers items, answers about one, or keeps to plain talk."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corpora.repeats import Said
from indexes.codes import Floats, Rows, best
from retriever.engine.acts import Act, choose_act
from retriever.engine.bank import Bank
from retriever.engine.follow_ups import Asked, what_is_asked
from retriever.engine.queries import Reply, Turn
from retriever.engine.templates import (
    ANSWER,
    NOTHING,
    REASON,
    UNKNOWN,
    Template,
    Templates,
    slot_values,
    stemmed,
)
from retriever.items.intents import REQUEST
from retriever.models.model import Context, Model
from retriever.recommendation.ranking import Ranking, Recommended
from retriever.recommendation.recommender import Recommender

Chosen = list[tuple[int, Reply]]  # with their rows, best first

_TEMPLATES_RERANKED = 16
_REPLIES_LINKED = 12  # of the best by reply score, besides `k`
_USED_BEFORE = 100  # what a template loses once it has been said
_ROOM_FOR_GAPS = 20  # more items to try, where templates have slots that not every item fills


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
        if not self.ranking.wishes.focus:
            return []
        templates = [
            one for kind in (ANSWER, REASON) for one in self.templates.of_kind(kind, self.turn.among)
        ]
        return what_is_asked(
            " ".join(self.ranking.wishes.turns[-1].free_forms()), templates, self.recommender.catalog.columns
        )

    @cached_property
    def act(self) -> Act:
        if (wanted := self.turn.query.recommend) is not None or not any(
            map(str.strip, self.turn.history[-1:])
        ):
            return Act.OFFER if wanted else Act.TALK
        intents = self.recommender.intents
        earlier = (intents.of(message).argmax() == REQUEST for message in self.turn.history[-3:-8:-2])
        return choose_act(self.ranking, intents.of(self.turn.history[-1]), self.asked, earlier)

    def is_plain(self, row: int, text: str) -> bool:
        """Any other line is only said when it is chosen for its items."""
        return row not in self.templates.by_row and not self.recommender.linker.items_in(text)

    def answers(self) -> Chosen:
        row = self._focus()
        item, chosen = self.recommender.catalog.item(row), []
        values = slot_values(item)
        top = self.asked[0] if self.asked else None
        for _, template, column in (one for one in self.asked if top and one.strength > top.strength - 0.35):
            because = self._before_offer().recommended(row, 0).because if template.kind == REASON else ""
            own = {"attribute": column or "", "value": values.get(column or "", ""), "reason": because}
            if text := template.filled(values | own):
                chosen.append((template.row, text, because))
                break
        else:
            filled = (
                (one.row, one.filled(values)) for one in self.templates.of_kind(UNKNOWN, self.turn.among)
            )
            chosen = [(at, text, "") for at, text in filled if text][:1]
        return [
            self._reply(
                at,
                text,
                self._reply_scores(np.array([at]))[0],
                [Recommended(item.id, item.title, 0.0, because, dict(item.attributes))],
            )
            for at, text, because in chosen
        ]

    def offers(self, shortlist: Rows) -> Chosen:
        """Filled templates and the shortlist's replies that name items, by reply score plus item score."""
        k, said = self.turn.query.k, Said(() if self.turn.query.allow_repeats else self.turn.history)
        items = self.ranking.best(k + _ROOM_FOR_GAPS, self.turn.query.exact)
        if not len(items.rows):
            sorry = self.templates.of_kind(NOTHING, self.turn.among)[:1]
            return [
                self._reply(one.row, one.text, self._reply_scores(np.array([one.row]))[0], [])
                for one in sorry
            ]
        naming = dict(self._naming(shortlist[: k + _REPLIES_LINKED], said))
        rows = np.union1d(self._template_rows(), np.array(list(naming), np.int64))
        if not len(rows):
            return []
        scores = dict(zip(rows.tolist(), self._reply_scores(rows).tolist(), strict=True))
        weight, top = self.recommender.blend.item, float(items.scores[0])
        found: list[tuple[float, int, list[tuple[int, float | None]]]] = []
        bonuses = self.ranking.item_bonuses(list(naming.values())).tolist() if naming else []
        for (row, named), bonus in zip(naming.items(), bonuses, strict=True):
            found.append((scores.pop(row) + bonus - weight * top, row, [(one, None) for one in named]))
        heard = [stemmed(text) for text in self.turn.history[-2::-2]]
        for row in scores:
            scores[row] -= _USED_BEFORE * _uses(self.templates.by_row[row], heard)
        order = sorted(scores, key=lambda row: -scores[row])
        for item, score in zip(items.rows.tolist(), items.scores.tolist(), strict=True):
            values = slot_values(self.recommender.catalog.item(item)) | {"reason": "?"}
            if (
                row := next((row for row in order if self.templates.by_row[row].filled(values)), None)
            ) is not None:
                found.append((max(scores.values()) + weight * (score - top), row, [(item, score)]))
                order.append(order.pop(order.index(row)))  # so that the runners-up are worded differently
                if len(found) >= k + len(naming):
                    break
        return [self._offer(*one) for one in sorted(found, key=lambda one: -one[0])[:k]]

    def _offer(self, score: float, row: int, named: Sequence[tuple[int, float | None]]) -> tuple[int, Reply]:
        items, text = [self.ranking.recommended(*pair) for pair in named], self.bank.text(row)
        if template := self.templates.by_row.get(row):
            values = slot_values(self.recommender.catalog.item(named[0][0])) | {"reason": items[0].because}
            text = template.filled(values) or ""
        return self._reply(row, text, score, items)

    def _reply(self, row: int, text: str, score: float, items: list[Recommended]) -> tuple[int, Reply]:
        part, own_row = self.bank.locate(row)
        reply_id, metadata = part.id_and_metadata(own_row, part.text(own_row))
        return row, Reply(reply_id, text, float(score), tuple(items), metadata)

    def _naming(self, rows: Rows, said: Said) -> Iterator[tuple[int, list[int]]]:
        """Replies whose items may all be recommended."""
        for row in rows.tolist():
            if row not in self.templates.by_row and (
                named := self.recommender.linker.items_in(text := self.bank.text(row))
            ):
                items = list(dict.fromkeys(item.rows[0] for item in named))
                if all(map(self.ranking.permits, items)) and text not in said:
                    yield row, items

    def _template_rows(self) -> Rows:
        rows, vectors = self.templates.offer_rows, self.templates.offer_vectors
        if vectors is None:
            return rows
        passes = self.bank.passes(rows, self.turn.among)
        scores = vectors @ (self.context.query + self.ranking.reply_query)
        return rows[passes][best(scores[passes], _TEMPLATES_RERANKED)]

    def _reply_scores(self, rows: Rows) -> Floats:
        encoded = self.bank.encoded(rows)
        texts = [self.bank.text(row).replace("{item}", "") for row in rows.tolist()]
        return self.model.match(self.context, encoded) + self.ranking.reply_bonuses(
            encoded.codes.vectors(), texts
        )

    def _before_offer(self) -> Ranking:
        """As it was when the item in focus first came up."""
        wishes = self.ranking.wishes
        first = next(
            number
            for number, turn in enumerate(wishes.turns)
            if any(item.rows == wishes.focus for item in turn.items)
        )
        end = first if wishes.is_own(first) else first + 1
        return self.recommender.ranking(wishes.turns[:end], wishes.profile, self.turn.limits)

    def _focus(self) -> int:
        """Of items with the same title, the one that would have been offered."""
        rows = np.array(sorted(self.ranking.wishes.focus))
        if len(rows) == 1:
            return int(rows[0])
        before = self._before_offer()
        return int(rows[(before.scores(rows) + 1e3 * before.allowed.mask[rows]).argmax()])


def _uses(template: Template, heard: list[str]) -> int:
    parts = template.wording
    return sum(all(part in turn for part in parts) for turn in heard) if parts else 0

"""The lines that a turn chooses among, with the model's scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from indexes.codes import Floats, Rows, best
from indexes.segment import NOTHING, Found
from retriever.engine.bank import Bank
from retriever.engine.grounding import Grounding
from retriever.engine.limits import SHORTLIST
from retriever.engine.prompts import PromptBonus
from retriever.engine.queries import Turn
from retriever.grounding.saying import Saying
from retriever.models.model import Context, Model
from retriever.models.replies import EncodedReplies
from retriever.models.tokenizer import tokenize

OUTSIDE = -1  # the row of a line that is not in the bank

_MOST_GROUNDED = 5000  # rows that are tried when hardly any can be said
_AIMED = 24  # rows from each further search
_REFINED = 40  # lines that --precise encodes again
_DODGES = ("Why do you ask?", "Good question. What about you?", "Why do you want to know?", "You first!")


class Lines(NamedTuple):
    rows: Rows  # ascending; then those from outside
    outside: Sequence[str]
    encoded: EncodedReplies
    scores: Floats  # the model's
    likeness: Floats  # of the last turn to each one's nearest prompt, or 0
    sayings: Sequence[Saying] = ()  # with goals or knowledge: one for each of the bank's rows


@dataclass
class Shortlist:
    model: Model
    bank: Bank
    bonus: PromptBonus
    turn: Turn
    context: Context
    grounding: Grounding | None = None

    def widening(self, found: Found, aimed: Sequence[Found], outside: Sequence[str]) -> Iterator[Lines]:
        """First what was `found`, with the others. Then, for as long as the caller goes on, the next best."""
        wanted, seen = self.turn.shortlist, NOTHING.rows
        rows = np.unique(np.concatenate([own.rows for own in (found, self._prompted, *aimed)]))
        rows = np.union1d(rows, self.grounding.rows) if self.grounding else rows
        while True:
            usable = (
                np.fromiter(filter(self.grounding.saying, rows.tolist()), np.int64)
                if self.grounding
                else rows
            )
            if len(usable) or outside:
                yield self._lines(usable, outside)
            if len(found.rows) < wanted or (self.grounding and wanted > _MOST_GROUNDED + self.turn.query.k):
                return
            wanted, seen, outside = 2 * wanted, np.union1d(seen, rows), ()
            (found,) = self._search(self.context.query[None], wanted)
            rows = np.setdiff1d(found.rows, seen)

    def aims(self, fact: str) -> Floats:
        """Queries for the lines that state a fact, and for those that leave the question open."""
        stated, *dodges = (memory.vector for memory in self.model.encoder.memories([fact, *_DODGES]))
        return np.array([stated, np.mean(dodges, axis=0)], np.float32)

    def aimed(self, aims: Floats) -> list[Found]:
        return self._search(aims, _AIMED)

    def text(self, lines: Lines, place: int) -> str:
        if place < len(lines.sayings):
            return lines.sayings[place].text
        row = int(lines.rows[place])
        return lines.outside[place - len(lines.rows)] if row == OUTSIDE else self.bank.text(row)

    def _search(self, queries: Floats, count: int) -> list[Found]:
        return self.bank.search(queries, count, exact=self.turn.query.exact, among=self.turn.among)

    def _lines(self, rows: Rows, outside: Sequence[str]) -> Lines:
        sayings = list(filter(None, map(self.grounding.saying, rows.tolist()))) if self.grounding else []
        runs = [self._reworded(self.bank.encoded(rows), rows, sayings)] if len(rows) else []
        encoded = EncodedReplies.join([*runs, self.model.encode(outside)] if outside else runs)
        scores, likeness = self.model.match(self.context, encoded), np.zeros(len(encoded), np.float32)
        if len(self._prompted.rows):
            is_here = np.isin(self._prompted.rows, rows)
            np.maximum.at(
                likeness, rows.searchsorted(self._prompted.rows[is_here]), self._prompted.scores[is_here]
            )
        rows = np.append(rows, [OUTSIDE] * len(outside)).astype(np.int64)
        lines = Lines(rows, outside, encoded, scores, likeness, sayings)
        return self._refined(lines) if self.model.partner else lines

    def _refined(self, lines: Lines) -> Lines:
        """The second model reads the likeliest lines. The others move as those do on average."""
        top = best(lines.scores + self.bonus.of(lines.likeness), max(_REFINED, self.turn.query.k))
        texts = [self.text(lines, place) for place in top.tolist()]
        refined = self.model.refined(lines.scores[top], self.turn.conversation, texts)
        scores = lines.scores + (refined - lines.scores[top]).mean()
        scores[top] = refined
        return lines._replace(scores=scores)

    def _reworded(self, encoded: EncodedReplies, rows: Rows, sayings: Sequence[Saying]) -> EncodedReplies:
        """A refilled line keeps its vector, and is matched by its new words."""
        refilled = {
            place: own.text for place, own in enumerate(sayings) if own.text != self.bank.text(rows[place])
        }
        if not refilled:
            return encoded
        tokens = np.split(encoded.tokens, encoded.offsets[1:-1])
        for place, text in refilled.items():
            tokens[place] = np.array(tokenize(self.model.encoder.tokenizer, [text])[0])
        return EncodedReplies.of(encoded.codes, np.concatenate(tokens), np.array(list(map(len, tokens))))

    @cached_property
    def _prompted(self) -> Found:
        """The replies with a prompt that is like the last turn."""
        turn = self.turn
        if (
            not self.bank.has_prompts
            or (last := self.context.last_turn) is None
            or not turn.history[-1].strip()
        ):
            return NOTHING
        rows, likeness = self.bank.search_prompts(last, SHORTLIST, exact=turn.query.exact, among=turn.among)
        is_like = likeness > self.bonus.least_likeness
        return Found(rows[is_like], likeness[is_like])

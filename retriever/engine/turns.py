"""A batch of turns: read the conversations, search the bank, re-rank, and leave out repeats."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from corpora.errors import InputError
from corpora.repeats import Said
from indexes.codes import Floats, Rows, best
from indexes.segment import Found
from retriever.engine.bank import Bank
from retriever.engine.explain import persona_sources
from retriever.engine.filters import Selection
from retriever.engine.limits import MOST_EXPLAINED, MOST_REPLIES, SHORTLIST
from retriever.engine.prompts import PromptBonus
from retriever.engine.queries import Answer, Query, Reply
from retriever.models.checks import as_persona, as_texts
from retriever.models.model import Context, Model


@dataclass(frozen=True)
class Turn:
    """A query that has been checked against a bank."""

    query: Query
    history: list[str]
    persona: list[str]
    among: Selection | None

    @property
    def shortlist(self) -> int:
        return max(SHORTLIST, self.query.k)


@dataclass(frozen=True)
class Snapshot:
    """An index as of one commit."""

    model: Model
    bank: Bank
    bonus: PromptBonus = PromptBonus()  # noqa: RUF009 (it is a tuple)

    def check(self, query: Query) -> Turn:
        if not 1 <= query.k <= MOST_REPLIES:
            raise InputError(f"k is {query.k}. Ask for 1 to {MOST_REPLIES:,} replies.")
        filters, persona = self.bank.filters, as_persona(query.persona)
        character = None if query.character is None else filters.character(query.character)
        if character and query.stored_persona:
            persona = list(dict.fromkeys(character.persona + persona))
        if query.explain and len(persona) > MOST_EXPLAINED:
            raise InputError(f"The persona is over the limit of {MOST_EXPLAINED} sentences for `explain`.")
        return Turn(
            query, as_texts(query.history, "history"), persona, filters.select(character, query.where)
        )

    def answer(self, turns: Sequence[Turn]) -> list[Answer]:
        started = perf_counter()
        contexts = list(self.model.read_all((turn.history, turn.persona) for turn in turns))
        encoded = perf_counter()
        shortlists = self._search(turns, contexts)
        shared = {"encode": 1000 * (encoded - started), "search": 1000 * (perf_counter() - encoded)}
        return [self._finish(turn, contexts[n], shortlists[n], shared) for n, turn in enumerate(turns)]

    def rescore(self, context: Context, rows: Rows, prompted: Found | None) -> tuple[Rows, Floats]:
        """The shortlisted `rows` with the `prompted` ones, ascending, and their final scores."""
        rows = np.union1d(rows, prompted.rows) if prompted else np.sort(rows)
        scores = self.model.match(context, self.bank.encoded(rows))
        if prompted:
            bonuses = np.zeros_like(scores)
            np.maximum.at(bonuses, rows.searchsorted(prompted.rows), self.bonus.of(prompted.scores))
            scores += bonuses
        return rows, scores

    def prompted(self, turn: Turn, context: Context) -> Found | None:
        """The replies with a prompt that is like the last turn."""
        if not self.bank.has_prompts or (last := context.last_turn) is None or not turn.history[-1].strip():
            return None
        rows, likeness = self.bank.search_prompts(last, SHORTLIST, exact=turn.query.exact, among=turn.among)
        is_like = likeness > self.bonus.least_likeness
        return Found(rows[is_like], likeness[is_like])

    def _search(self, turns: Sequence[Turn], contexts: list[Context]) -> dict[int, Found]:
        alike = defaultdict(list)
        for number, turn in enumerate(turns):
            alike[turn.shortlist, turn.query.exact, id(turn.among)].append(number)
        shortlists: dict[int, Found] = {}
        for (count, exact, _), numbers in alike.items():
            queries = np.array([contexts[number].query for number in numbers])
            found = self.bank.search(queries, count, exact=exact, among=turns[numbers[0]].among)
            shortlists.update(zip(numbers, found, strict=True))
        return shortlists

    def _finish(self, turn: Turn, context: Context, found: Found, shared: dict[str, float]) -> Answer:
        started, wanted, prompted = perf_counter(), turn.shortlist, self.prompted(turn, context)
        while len(replies := self._unsaid(turn, context, found, prompted)) < turn.query.k:
            if len(found.rows) < wanted:
                break
            wanted *= 2
            (found,) = self.bank.search(context.query[None], wanted, exact=turn.query.exact, among=turn.among)
        milliseconds = shared | {"rerank": 1000 * (perf_counter() - started)}
        if not turn.query.explain:
            return Answer(list(replies.values()), milliseconds)
        started = perf_counter()
        sources = persona_sources(self.model, self.bank, turn.history, turn.persona, list(replies))
        milliseconds["explain"] = 1000 * (perf_counter() - started)
        return Answer(list(replies.values()), milliseconds, sources)

    def _unsaid(self, turn: Turn, context: Context, found: Found, prompted: Found | None) -> dict[int, Reply]:
        """The best `k` replies by their rows."""
        if not len(found.rows):  # nothing passes the filters
            return {}
        rows, scores = self.rescore(context, found.rows, prompted)
        order, said = best(scores, len(scores)), Said(() if turn.query.allow_repeats else turn.history)
        replies = {}
        for row, score in zip(rows[order].tolist(), scores[order].tolist(), strict=True):
            part, own_row = self.bank.locate(row)
            if (text := part.text(own_row)) not in said:
                reply_id, metadata = part.id_and_metadata(own_row, text)
                replies[row] = Reply(reply_id, text, score, metadata=metadata)
                if len(replies) == turn.query.k:
                    break
        return replies

"""A batch of turns: read the conversations, search the bank, re-rank, and leave out repeats."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from time import perf_counter

import numpy as np

from corpora.errors import InputError
from corpora.names import choices, quoted
from corpora.repeats import Said
from indexes.codes import Floats, Rows, best
from indexes.segment import Found
from retriever.engine.acts import Act
from retriever.engine.advice import Advice, Chosen
from retriever.engine.answers import answer_question
from retriever.engine.bank import Bank
from retriever.engine.explain import persona_sources
from retriever.engine.filters import Where
from retriever.engine.labels import column_name
from retriever.engine.limits import MOST_EXPLAINED, MOST_REPLIES, SHORTLIST
from retriever.engine.offers import offer_items
from retriever.engine.prompts import PromptBonus
from retriever.engine.queries import Answer, Query, Reply, Turn
from retriever.engine.templates import UNLISTED, Templates
from retriever.items.limits import Limit
from retriever.models.checks import as_persona, as_texts
from retriever.models.model import Context, Model
from retriever.recommendation.recommender import Recommender, no_catalog


@dataclass(frozen=True)
class Snapshot:
    """An index as of one commit."""

    model: Model
    bank: Bank
    bonus: PromptBonus = PromptBonus()  # noqa: RUF009 (it is a tuple)
    recommender: Recommender | None = None

    @cached_property
    def templates(self) -> Templates:
        return Templates(self.bank)

    def require_recommender(self) -> Recommender:
        if not self.recommender:
            raise no_catalog()
        return self.recommender

    def check(self, query: Query) -> Turn:
        if not 1 <= query.k <= MOST_REPLIES:
            raise InputError(f"k is {query.k}. Ask for 1 to {MOST_REPLIES:,} replies.")
        filters, persona = self.bank.filters, as_persona(query.persona)
        character = None if query.character is None else filters.character(query.character)
        if character and query.stored_persona:
            persona = list(dict.fromkeys(character.persona + persona))
        if query.explain and len(persona) > MOST_EXPLAINED:
            raise InputError(f"The persona is over the limit of {MOST_EXPLAINED} sentences for `explain`.")
        if query.recommend:
            self.require_recommender()
        (where, limits), history = self._divided(query.where), as_texts(query.history, "history")
        among = filters.select(character, where)
        return Turn(query, history, persona, among, as_persona(query.profile, "profile"), limits)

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
        started, chosen, advice, milliseconds = perf_counter(), Chosen(), None, dict(shared)
        if self.recommender:
            advice = Advice(self.model, self.bank, self.recommender, self.templates, turn, context)
            if advice.act == Act.OFFER:
                chosen = offer_items(advice, found.rows)
            elif advice.act != Act.TALK:
                chosen = answer_question(advice) if advice.act == Act.ANSWER else advice.fixed(UNLISTED)
            milliseconds["recommend"], started = 1000 * (perf_counter() - started), perf_counter()
        chosen = chosen or self._plain(turn, context, found, advice)
        if advice and not chosen and advice.act != Act.OFFER and turn.query.recommend is None:
            chosen = offer_items(advice, found.rows)  # there is no plain line left to say
        milliseconds["rerank"] = 1000 * (perf_counter() - started)
        rows, replies = [row for row, _ in chosen], [reply for _, reply in chosen]
        if not turn.query.explain:
            return Answer(replies, milliseconds)
        started = perf_counter()
        sources = persona_sources(self.model, self.bank, turn.history, turn.persona, rows)
        milliseconds["explain"] = 1000 * (perf_counter() - started)
        return Answer(replies, milliseconds, sources)

    def _plain(self, turn: Turn, context: Context, found: Found, advice: Advice | None) -> Chosen:
        wanted, prompted = turn.shortlist, self.prompted(turn, context)
        while len(chosen := self._unsaid(turn, context, found, prompted, advice)) < turn.query.k:
            if len(found.rows) < wanted:
                break
            wanted *= 2
            (found,) = self.bank.search(context.query[None], wanted, exact=turn.query.exact, among=turn.among)
        return chosen

    def _unsaid(
        self, turn: Turn, context: Context, found: Found, prompted: Found | None, advice: Advice | None
    ) -> Chosen:
        """The best `k` replies."""
        if not len(found.rows):  # nothing passes the filters
            return []
        rows, scores = self.rescore(context, found.rows, prompted)
        if advice:
            scores += advice.plain_bonuses(rows)
        order, said = best(scores, len(scores)), Said(() if turn.query.allow_repeats else turn.history)
        chosen = []
        for row, score in zip(rows[order].tolist(), scores[order].tolist(), strict=True):
            part, own_row = self.bank.locate(row)
            if (text := part.text(own_row)) not in said and (not advice or advice.is_plain(row, text)):
                reply_id, metadata = part.id_and_metadata(own_row, text)
                chosen.append((row, Reply(reply_id, text, score, metadata=metadata)))
                if len(chosen) == turn.query.k:
                    break
        return chosen

    def _divided(self, where: Where | None) -> tuple[Where | None, list[Limit]]:
        """The filter on replies, and the limits on items. A column that both have is the items'."""
        if not self.recommender or not isinstance(where, Mapping):
            return where, []
        limits, columns = self.recommender.limits, self.bank.filters.columns
        names = as_texts(where, "where")
        of_items = {
            name: where[name] for name in names if limits.covers(name) or column_name(name) not in columns
        }
        if strange := [
            name for name in of_items if not limits.covers(name) and column_name(name) not in limits.columns
        ]:
            raise InputError(
                f"The index has no column {quoted(strange[0])}. "
                + choices(strange[0], limits.columns + columns)
            )
        return {name: where[name] for name in names if name not in of_items}, limits.check(of_items)

"""A batch of turns: read the conversations, search the bank, re-rank and choose."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from time import perf_counter

import numpy as np

from corpora.cores import spread
from corpora.errors import InputError
from corpora.languages import is_mostly_chinese
from corpora.names import choices, quoted
from indexes.segment import Found
from retriever.engine.acts import Act
from retriever.engine.advice import Advice, Chosen
from retriever.engine.answers import answer_question
from retriever.engine.bank import Bank
from retriever.engine.choosing import Chooser
from retriever.engine.confidence import confidences
from retriever.engine.explain import persona_sources
from retriever.engine.filters import Where
from retriever.engine.grounding import Grounding
from retriever.engine.labels import column_name
from retriever.engine.language import reply_languages
from retriever.engine.limits import MOST_EXPLAINED
from retriever.engine.marked import Marked
from retriever.engine.offers import offer_items
from retriever.engine.prompts import PromptBonus
from retriever.engine.queries import Answer, Query, Reply, Turn
from retriever.engine.shortlist import OUTSIDE, Shortlist
from retriever.engine.templates import UNLISTED, Templates
from retriever.guard.judge import Judge
from retriever.guard.truth import Truth
from retriever.items.limits import Limit
from retriever.models.checks import as_persona, as_scene, as_texts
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

    @cached_property
    def marked(self) -> Marked:
        return Marked(self.bank)

    @cached_property
    def judge(self) -> Judge:
        return Judge(self.model)

    def require_recommender(self) -> Recommender:
        if not self.recommender:
            raise no_catalog()
        return self.recommender

    def check(self, query: Query) -> Turn:
        query.check()
        filters, persona = self.bank.filters, as_persona(query.persona)
        character = None if query.character is None else filters.character(query.character)
        if character and query.stored_persona:
            persona = list(dict.fromkeys(character.persona + persona))
        if query.explain and len(persona) > MOST_EXPLAINED:
            raise InputError(f"The persona is over the limit of {MOST_EXPLAINED} sentences for `explain`.")
        if query.recommend:
            self.require_recommender()
        (where, limits), history = self._divided(query.where), as_texts(query.history, "history")
        profile = as_persona(query.profile, "profile")
        scene = as_scene(history, profile, query.situation, query.goals, query.knowledge)
        self.model.require_readable(history[-1:], "The last turn")
        self.model.require_readable(persona, "The persona")
        described = [*persona, *(scene.texts if scene else ())]
        language, *others = reply_languages(self.model, filters, query.language, history, described)
        among = filters.select(character, where, language if others else None)
        if others and not query.language and among and not any(len(own.replies.rows) for own in among):
            language, among = others[0], filters.select(character, where)  # such lines come in only one
        return Turn(query, history, persona, among, profile, limits, scene, language)

    def answer(self, turns: Sequence[Turn]) -> list[Answer]:
        started = perf_counter()
        contexts = list(self.model.read_all(turn.conversation for turn in turns))
        encoded = perf_counter()
        shortlists = self._search(turns, contexts)
        shared = {"encode": 1000 * (encoded - started), "search": 1000 * (perf_counter() - encoded)}

        def finish(number: int) -> Answer:
            return self._finish(self.chooser(turns[number], contexts[number]), shortlists[number], shared)

        return list(spread(finish, range(len(turns)), "turns"))

    def chooser(self, turn: Turn, context: Context) -> Chooser:
        advice, grounding = None, None
        if turn.scene:
            grounding = Grounding(self.model, self.bank, self.marked, turn, turn.scene, context)
        if self.recommender:
            turn = grounding.for_catalog() if grounding else turn
            advice = Advice(self.model, self.bank, self.recommender, self.templates, turn, context)
        shortlist = Shortlist(self.model, self.bank, self.bonus, turn, context, grounding)
        return Chooser(shortlist, self._truth(turn, grounding), advice)

    def _truth(self, turn: Turn, grounding: Grounding | None) -> Truth | None:
        """The judge reads only English, and would take two restaurants' prices for a contradiction."""
        if not turn.query.guard or turn.language != "en" or (grounding and not turn.persona):
            return None
        if self.model.reads_chinese and is_mostly_chinese(turn.history[-1:]):
            return Truth(self.judge, turn.persona, []) if turn.persona else None
        if grounding:
            return Truth(self.judge, turn.persona, turn.history[-1:], is_aside=grounding.plan.needs_fact)
        return Truth(self.judge, turn.persona, turn.history)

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

    def _finish(self, chooser: Chooser, found: Found, shared: dict[str, float]) -> Answer:
        started, chosen, milliseconds = perf_counter(), Chosen(), dict(shared)
        turn = chooser.shortlist.turn
        if advice := chooser.advice:
            chosen = _about_items(advice, found, chooser.truth)
            milliseconds["recommend"], started = 1000 * (perf_counter() - started), perf_counter()
        chosen = chosen or self._plain(chooser, found)
        if advice and not chosen and advice.act != Act.OFFER and turn.query.recommend is None:
            chosen = offer_items(advice, found.rows)  # there is no plain line left to say
        chosen = _confident(chosen, turn.query)
        milliseconds["rerank"] = 1000 * (perf_counter() - started)
        if grounding := chooser.shortlist.grounding:
            chosen = [(row, grounding.completed(reply)) for row, reply in chosen]
        replies = [reply for _, reply in chosen]
        if not turn.query.explain:
            return Answer(replies, milliseconds)
        started = perf_counter()
        rows = [row for row, _ in chosen if row != OUTSIDE]
        of_rows = dict(
            zip(rows, persona_sources(self.model, self.bank, turn.conversation, rows), strict=True)
        )
        sources = [reply.text if reply.source == "persona" else of_rows.get(row) for row, reply in chosen]
        milliseconds["explain"] = 1000 * (perf_counter() - started)
        return Answer(replies, milliseconds, sources)

    def _plain(self, chooser: Chooser, found: Found) -> Chosen:
        picks, chosen = chooser.choose(found), []
        for pick, confidence in zip(picks, confidences(chooser, picks), strict=True):
            if pick.row == OUTSIDE:
                reply = Reply(None, pick.text, pick.score, confidence=confidence, source="persona")
            else:
                reply_id, metadata = self.bank.id_and_metadata(pick.row)
                reply = Reply(reply_id, pick.text, pick.score, (), metadata, confidence)
            if (saying := pick.saying) and (grounding := chooser.shortlist.grounding):
                chance = round(grounding.plan.facts[saying.fact], 3) if saying.fact else 0
                reply = replace(reply, fact=saying.fact, goal=saying.step, confidence=max(confidence, chance))
            chosen.append((pick.row, reply))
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


def _about_items(advice: Advice, found: Found, truth: Truth | None) -> Chosen:
    """Nothing, if the turn calls for plain talk."""
    if advice.act == Act.TALK or (truth and truth.is_personal and not advice.turn.query.recommend):
        return []
    if advice.act == Act.OFFER:
        return offer_items(advice, found.rows)
    return answer_question(advice) if advice.act == Act.ANSWER else advice.fixed(UNLISTED)


def _confident(chosen: Chosen, query: Query) -> Chosen:
    """The best reply decides whether there is any, so that `k` does not change what is said."""
    if chosen and chosen[0][1].confidence >= query.min_confidence:
        return [(row, reply) for row, reply in chosen if reply.confidence >= query.min_confidence]
    if query.fallback is None:
        return []
    return [(OUTSIDE, Reply(None, query.fallback, 0.0, source="fallback"))]

"""From a turn's shortlist to its replies: unsaid, true to the persona, and unlike each other."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat, takewhile
from typing import NamedTuple

import numpy as np
import xxhash

from corpora.repeats import Said
from indexes.codes import Floats, Mask, Rows, best
from indexes.segment import Found
from retriever.engine.advice import Advice
from retriever.engine.characters import COLUMN
from retriever.engine.shortlist import OUTSIDE, Lines, Shortlist
from retriever.grounding.saying import Saying
from retriever.grounding.slots import is_frame
from retriever.guard.company import Variety, echoes, penalties
from retriever.guard.manner import is_first_person
from retriever.guard.screen import is_decent, is_fit
from retriever.guard.truth import MOST_OWN_TURNS, Standing, Truth

_STEP = 20.0  # added to a score for each step of standing
_BEYOND = 1.5  # taken off for each word that goes beyond the fact
_SPARE, _MOST_AT_ONCE = 3, 256  # lines that are judged together
_PATIENCE = 1000  # lines turned down, besides one for each that is wanted, after which a turn gives up
_STOCK = 6  # characters
_MEANT = 0.55  # the likeness to a prompt from which a line counts as written for the message


class Pick(NamedTuple):
    key: float  # what it is ordered by: its score, and the luck of the draw
    score: float
    text: str
    standing: int
    vector: Floats | None  # as the judge reads it
    lines: Lines
    place: int

    @property
    def saying(self) -> Saying | None:
        return self.lines.sayings[self.place] if self.place < len(self.lines.sayings) else None

    @property
    def row(self) -> int:
        return int(self.lines.rows[self.place])


class _Hopes(NamedTuple):
    """Of each line, before it is judged."""

    standings: Rows
    scores: Floats
    keys: Floats


@dataclass
class Chooser:
    shortlist: Shortlist
    truth: Truth | None  # None without the guard, and where the judge has nothing that it can read
    advice: Advice | None = None

    def __post_init__(self) -> None:
        self._turn, self._query, self._refused = self.shortlist.turn, self.shortlist.turn.query, 0
        self._said = Said(() if self._query.allow_repeats else self._turn.history)

    @cached_property
    def aims(self) -> Floats | None:
        """Further queries, if a fact is asked about or a goal is to be opened."""
        if self.truth and self.truth.asked:
            return self.shortlist.aims(self.truth.sentences[next(iter(self.truth.asked))])
        return self.shortlist.grounding.aims if self.shortlist.grounding else None

    @cached_property
    def aimed(self) -> list[Found]:
        return [] if self.aims is None else self.shortlist.aimed(self.aims)

    def choose(self, found: Found) -> list[Pick]:
        return self.varied(self.ranked(found, self._speakable))

    def varied(self, ranked: Iterable[Pick]) -> list[Pick]:
        """The best `k`. Near-duplicates come last, and only if nothing else is left."""
        chosen: list[Pick] = []
        alike: list[Pick] = []
        variety = Variety()
        for pick in ranked:
            is_new = pick.vector is None or variety.admits(pick.text, pick.vector, pick.standing)
            (chosen if is_new else alike).append(pick)
            if len(chosen) == self._query.k or len(alike) > _PATIENCE + self._query.k:
                break
        chosen.sort(key=lambda pick: -pick.key)
        least = min((pick.score for pick in chosen), default=0)
        return chosen + [
            pick._replace(score=min(pick.score, least)) for pick in alike[: self._query.k - len(chosen)]
        ]

    def ranked(self, found: Found, outside: Sequence[str]) -> Iterator[Pick]:
        """Best first. Judging can only lower a line, so lines are judged a few at a time, from the top."""
        for lines in self.shortlist.widening(found, self.aimed, outside):
            promised, bonuses = self._promises(lines)
            scores = self._scores(lines) + bonuses
            keys = scores + self._luck(len(scores))
            order, waiting, start = best(keys, len(keys)), [], 0
            while start < len(order):
                end = start + min(_MOST_AT_ONCE, max(self._query.k - start, start // 2) + _SPARE)
                waiting += self._judged(lines, order[start:end], _Hopes(promised, scores, keys))
                waiting.sort(key=lambda pick: -pick.key)
                start, floor = end, keys[order[end]] if end < len(order) else -np.inf
                ready = sum(pick.key >= floor for pick in waiting)
                yield from waiting[:ready]
                del waiting[:ready]
            if self._refused > _PATIENCE + self._query.k:
                return

    @cached_property
    def _speakable(self) -> list[str]:
        """The persona sentences that are asked about, if they may be said."""
        if not self.truth or not self._query.speak_persona:
            return []
        persona = self.truth.persona
        sentences = (persona[number] for number in self.truth.surely_asked if number < len(persona))
        # A less likely one does not stand in for one that can't be said.
        return list(takewhile(lambda sentence: is_first_person(sentence) and is_fit(sentence), sentences))

    def _promises(self, lines: Lines) -> tuple[Rows, Floats]:
        """The standing that each line may have, and what that adds to its score."""
        places = np.arange(len(lines.rows))
        if not self.truth or not self.truth.asked:
            return np.zeros_like(places), np.zeros(len(places), np.float32)
        promised, beyond = np.array(
            [self.truth.promise(self.shortlist.text(lines, n)) for n in places.tolist()]
        ).T
        is_meant = self._is_meant(lines, places)
        promised[is_meant], beyond[is_meant] = np.maximum(promised[is_meant], Standing.AGREES), 0
        if lines.outside and self._speakable:  # they come last, the likeliest first
            spoken = promised[-len(lines.outside) :]
            spoken[0], spoken[1:] = Standing.TELLS, Standing.AGREES
        return promised, (_STEP * promised - np.minimum(_BEYOND * beyond, _STEP / 2)).astype(np.float32)

    def _scores(self, lines: Lines) -> Floats:
        scores: Floats = lines.scores + self.shortlist.bonus.of(lines.likeness)
        if self.shortlist.grounding and lines.sayings:
            count = len(lines.sayings)
            scores[:count] += self.shortlist.grounding.bonuses(
                lines.sayings, lines.encoded.codes.vectors(slice(count))
            )
        if self.advice and len(rows := lines.rows[: len(scores) - len(lines.outside)]):
            scores[: len(rows)] += self.advice.plain_bonuses(rows)
        return scores

    def _luck(self, count: int) -> Floats | float:
        """Gumbel noise, which makes the best key a draw from the softmax of the scores."""
        return self._query.temperature and self._query.temperature * self._rng.gumbel(size=count).astype(
            np.float32
        )

    @cached_property
    def _rng(self) -> np.random.Generator:
        """One seed gives each turn of a conversation its own draw."""
        if self._query.seed is None:
            return np.random.default_rng()
        return np.random.default_rng(
            xxhash.xxh3_64_intdigest(repr((self._query.seed, self._turn.history)).encode())
        )

    def _judged(self, lines: Lines, places: Rows, hopes: _Hopes) -> list[Pick]:
        sayable = {
            place: text
            for place in places.tolist()
            if (text := self.shortlist.text(lines, place)) not in self._said
            and self._is_plain(lines, place, text)
        }
        if not sayable:
            return []
        places, texts = np.array(list(sayable)), list(sayable.values())
        standings, scores, keys = hopes.standings[places], hopes.scores[places], hopes.keys[places]
        vectors: Iterable[Floats | None] = repeat(None)
        if self.truth:
            replies = self.truth.judge.stored(lines.encoded.take(places), texts)
            judged = self.truth.standings(replies, texts, standings, self._is_meant(lines, places))
            if self._speakable:  # the persona is true by definition
                judged = np.where(lines.rows[places] == OUTSIDE, standings, judged)
            if lines.sayings:  # and so is a supplied fact
                is_given = [
                    place < len(lines.sayings) and bool(lines.sayings[place].fact) for place in sayable
                ]
                judged = np.where(is_given, standings, judged)
            losses = _STEP * (standings - judged) + penalties(
                self.truth, replies.vectors, texts, allow_repeats=self._query.allow_repeats
            )
            standings, scores, keys, vectors = judged, scores - losses, keys - losses, replies.vectors
        elif self._query.guard:
            vectors = lines.encoded.codes.vectors(places)
            if not self._query.allow_repeats and not lines.sayings:
                losses = echoes(vectors, self._heard)
                scores, keys = scores - losses, keys - losses
        columns = keys.tolist(), scores.tolist(), texts, standings.tolist(), vectors, repeat(lines), sayable
        picks = [
            pick for pick in map(Pick._make, zip(*columns, strict=False)) if pick.standing != Standing.FALSE
        ]
        self._refused += len(texts) - len(picks)
        return picks

    @cached_property
    def _heard(self) -> Floats:
        """The last turn and our own, by this model's vectors. A short one may be answered in kind."""
        history = self._turn.history
        turns = [turn for turn in (*history[-1:], *history[-2::-2][:MOST_OWN_TURNS]) if len(turn) > _STOCK]
        return self.shortlist.model.encoder.vectors(turns)

    def _is_plain(self, lines: Lines, place: int, text: str) -> bool:
        if lines.rows[place] == OUTSIDE:
            return True
        row, saying = int(lines.rows[place]), lines.sayings[place] if lines.sayings else None
        if saying and text != self.shortlist.bank.text(row):
            return not self._query.guard or is_decent(text)
        return not is_frame(text) and (
            not self.advice or bool(saying and saying.fact) or self.advice.is_plain(row, text)
        )

    def _is_meant(self, lines: Lines, places: Rows) -> Mask:
        is_meant: Mask = lines.likeness[places] > _MEANT
        if self._query.character is not None:
            rows, bank = lines.rows[places].tolist(), self.shortlist.bank
            is_meant |= [row != OUTSIDE and bool(bank.id_and_metadata(row)[1].get(COLUMN)) for row in rows]
        return is_meant

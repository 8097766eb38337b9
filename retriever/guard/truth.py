"""One turn's facts (the persona, and what was said before), and how replies stand to them."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from indexes.codes import Floats, Mask, Rows
from retriever.guard.judge import Judge, Texts
from retriever.guard.manner import DODGING, is_dodge, is_first_person, is_stock, key_stems, may_ask
from retriever.guard.telling import could_state, has_only, numbers_in
from retriever.words import content_stems, forms_of

MOST_OWN_TURNS = 50
_ASKED, _ASKED_AGAIN, _NEARLY_AS_ASKED, _MOST_ASKED = 0.07, 0.85, 0.8, 3
_SURELY_ASKED = 0.2
_CLASHES, _SURELY_CLASHES = 0.5, 0.9
_STATES = 0.6
_ANSWERS = 0.3


class Standing(IntEnum):
    """From PLAIN up, each comes before all that are lower."""

    FALSE = -1
    PLAIN = 0
    DODGES = 1  # a question about a fact, without a claim of its own
    AGREES = 2  # with the fact that is asked about
    TELLS = 3  # all of it


class Promise(NamedTuple):
    standing: Standing
    beyond: int  # words that neither the fact nor the question has; each may bring a claim of its own


class Truth:
    def __init__(
        self, judge: Judge, persona: Sequence[str], history: Sequence[str], *, is_aside: bool = False
    ) -> None:
        """A message that `is_aside` asks for something else, unless it surely asks about the persona."""
        self.judge, self.persona = judge, list(dict.fromkeys(persona))
        self.own_turns = [turn for turn in history[-2::-2][:MOST_OWN_TURNS] if turn.strip()]
        self._least_asked = _ASKED_AGAIN if is_aside else _ASKED
        self.sentences = self.persona + self.own_turns
        self.last = "".join(history[-1:]).strip() and history[-1]

    @cached_property
    def facts(self) -> Texts:
        return self.judge.facts(self.sentences)

    @cached_property
    def asked(self) -> dict[int, float]:
        """The facts that the last message asks about, with the chance that it does, likeliest first."""
        if not (self.sentences and self.last and may_ask(self.last)):
            return {}
        chances = self.judge.asks(self._message, self.facts)
        of_persona, of_turns = np.split(chances, [len(self.persona)])
        # The persona overrules what was said. A question after our own turn mostly asks for more, not again.
        of_turns *= of_persona.max(initial=0) < _ASKED and of_turns > _ASKED_AGAIN
        least = max(self._least_asked, _NEARLY_AS_ASKED * chances.max())
        return {int(n): float(chances[n]) for n in np.argsort(-chances)[:_MOST_ASKED] if chances[n] >= least}

    @cached_property
    def heard(self) -> Floats:
        """The vectors of the turns that a reply should not echo. A greeting may be answered in kind."""
        turns = [turn for turn in (self.last, *self.own_turns) if not is_stock(turn)]
        return self.judge.model.encoder.vectors(turns)

    @cached_property
    def surely_asked(self) -> list[int]:
        """On a mere suspicion, a false answer is avoided but the fact is not put forward."""
        return [number for number, chance in self.asked.items() if chance > _SURELY_ASKED]

    @property
    def is_personal(self) -> bool:
        """Whether the last message surely asks about the persona."""
        return any(number < len(self.persona) and own > _ASKED_AGAIN for number, own in self.asked.items())

    def promise(self, reply: str) -> Promise:
        """From its wording alone, when a fact is asked about. The judge can only lower this."""
        stems = key_stems(reply)
        beyond = len(stems - self._known)
        for place, (sentence, wanted) in enumerate(self._wanted[: len(self.surely_asked)]):
            if stems & wanted and could_state(reply, sentence, wanted, self._numbers):
                if not place and wanted <= stems:
                    return Promise(Standing.TELLS, beyond)
                if not beyond and is_first_person(reply):
                    return Promise(Standing.AGREES, 0)
        if is_dodge(reply):  # a plain one comes before one that asks something new
            return Promise(Standing.DODGES, 3 * len(set(content_stems(forms_of(reply))) - DODGING))
        return Promise(Standing.PLAIN, 0)

    def standings(self, replies: Texts, texts: Sequence[str], promised: Rows, is_meant: Mask) -> Rows:
        """A line that `is_meant` for this character or this message gets the benefit of the doubt."""
        if not self.sentences:
            return promised
        verdicts = self.judge.compare(replies, self.facts, list(self.asked))
        is_false = verdicts.clashes.max(1) > np.where(is_meant, _SURELY_CLASHES, _CLASHES)
        if not self.asked:
            return np.where(is_false, Standing.FALSE, promised)
        states = verdicts.states[:, : len(self.asked)].max(1)
        is_bare = (promised == Standing.TELLS) & [key_stems(text) <= self._known for text in texts]
        is_kept = is_meant | is_bare | (promised == Standing.DODGES) | (states > _STATES)
        standings = np.where(is_kept, promised, Standing.PLAIN)
        if (is_open := (standings == Standing.PLAIN) & ~is_meant & ~is_false).any():
            # Any other answer may be false: "Washington, you?" clashes with nothing until it is one.
            answers = self.judge.asks(self._message, replies) > _ANSWERS
            is_paraphrase = (states > _STATES) & [has_only(text, self._numbers) for text in texts]
            is_false |= is_open & answers & ~is_paraphrase
        return np.where(is_false, Standing.FALSE, standings)

    @cached_property
    def _message(self) -> Texts:
        return self.judge.messages([self.last])

    @cached_property
    def _wanted(self) -> list[tuple[str, frozenset[str]]]:
        """Each fact that is asked about, with the words that a full answer has."""
        sentences = [self.sentences[number] for number in self.asked]
        return [(own, key_stems(own) - key_stems(self.last) or key_stems(own)) for own in sentences]

    @cached_property
    def _known(self) -> frozenset[str]:
        return key_stems(self.last).union(*(key_stems(sentence) for sentence, _ in self._wanted))

    @cached_property
    def _numbers(self) -> frozenset[int]:
        return frozenset().union(*(numbers_in(sentence) for sentence, _ in self._wanted))

"""Which fact a turn needs, for a model that has not learned to pick one."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from corpora.repeats import MOST_CHARACTERS
from retriever.grounding.asking import asked_for, fit_of, names_predicate
from retriever.grounding.cues import Scene
from retriever.grounding.leading import Aim
from retriever.grounding.units import is_question, share_in, units_of

Floats = NDArray[np.float32]
Vectors = Callable[[Sequence[str]], Floats]

_IN_GENERAL = units_of("tell more else hear describe 介绍一下 说说 讲讲 聊聊 告诉").content
_ABOUT_US = re.compile(
    r"(?<!can )(?<!could )\b(?:your|you)\b(?! (?:know|tell|recommend|suggest))|你(?!知道|能|推荐|好)", re.I
)
_REFERS = re.compile(r"\b(?:its?|there|they|their|that|this|s?he|his|her)\b|[它他她那这]", re.I)
_LIKE, _VERY_LIKE = 0.35, 0.6  # cosines between a question and a fact
_MOST_ENCODED = 60
_SURE, _NEVER = 8.0, -30.0


class Picker:
    def __init__(self, scene: Scene, vectors: Vectors | None) -> None:
        """Without `vectors`, it goes by words alone."""
        self._scene, self._vectors, self._facts = scene, vectors, scene.grounds.knowledge

    @cached_property
    def logits(self) -> Floats:
        """For each fact, against 0 for none. Of equals, the first is ahead."""
        scene, logits = self._scene, np.full(len(self._facts), _NEVER, np.float32)
        said, progress = scene.cue("object said"), scene.progress
        if self._question == "" and scene.focus:
            logits[self._near] = _SURE - 12 * said[self._near]
        elif self._question and not scene.names_a_stranger:
            rows, fits = self._answers(self._question)
            logits[rows] = _SURE + 8 * fits - said[rows]
        elif progress and progress.is_raised and progress.aim is Aim.CHAT and not is_question(scene.last):
            logits[(scene.cue("subject now") > 0) & (said < 0.5)] = _SURE / 2
        if (
            progress
            and progress.aim is Aim.RECOMMEND
            and not progress.is_raised
            and logits.max(initial=0) <= 0
        ):
            reasons = np.flatnonzero(scene.cue("subject now") + scene.cue("object now"))
            logits[reasons[:3]] = -1.5  # one may come with the offer
        logits -= np.linspace(0, 1, len(logits))
        return logits

    def overrules(self, picks: Floats) -> bool:
        """Whether a question plainly asks for another fact than a model picked, or about an unknown thing."""
        scene, question = self._scene, self._question
        if not question or not is_question(scene.last) or not self._facts:
            return False
        if scene.names_a_stranger:
            return bool(asked_for(question)) and not any(own in scene.turns[-1] for own in scene.topics)
        fitting = [
            row for row in np.flatnonzero(self.logits > 0) if names_predicate(question, self._facts[row])
        ]
        return bool(scene.focus and fitting) and bool(np.exp(picks[scene.fact_slots][fitting]).sum() < 0.5)

    @property
    def is_unanswered(self) -> bool:
        """The message asks about a subject, and no fact gives the answer."""
        scene = self._scene
        if not self._facts or self._question is None or self.logits.max() > 0 or not is_question(scene.last):
            return False
        return bool(scene.focus and self._refers) or (scene.names_a_stranger and bool(asked_for(scene.last)))

    @cached_property
    def _message(self) -> str:
        return _without(self._scene.last, self._scene.focus)

    @property
    def _refers(self) -> bool:
        return bool(_REFERS.search(self._message))

    @cached_property
    def _question(self) -> str | None:
        """Without its subjects. Empty if it asks about them in general; None if nothing is asked."""
        message, history, content = self._message, self._scene.history, units_of(self._message).content
        is_named, asks = message != self._scene.last[:MOST_CHARACTERS], is_question(message)
        has_predicate = any(share_in(fact.predicate, content) == 1 for fact in self._facts)
        if not is_named and not has_predicate and _ABOUT_US.search(message):
            return None
        if not content <= _IN_GENERAL or asked_for(message):
            return message if asks or has_predicate else None
        if is_named and not content and len(history) > 2 and asked_for(history[-3]):  # "And B?"
            return _without(history[-3], {fact.subject for fact in self._facts})
        return "" if asks and (is_named or content) else None

    @cached_property
    def _near(self) -> NDArray[np.int64]:
        """The facts on what is in view. A fact may also be asked for by its object."""
        scene = self._scene
        by_object = scene.cue("object asked") * [len(fact.object) > 3 for fact in self._facts]
        by_subject = scene.cue("subject in focus" if scene.focus else "subject now")
        by_object *= not scene.cue("subject asked").any()
        return np.flatnonzero(by_subject + by_object + scene.cue("object in focus"))

    def _answers(self, question: str) -> tuple[NDArray[np.int64], Floats]:
        """The facts that may answer it, and how well. Out of view, it takes a plain match."""
        rows, fits = self._fitting(question, self._near, _VERY_LIKE if asked_for(question) else _LIKE)
        if not len(rows) and not (len(self._near) and self._refers):
            rows, fits = self._fitting(question, np.arange(len(self._facts)), _VERY_LIKE)
            if len({self._facts[row].subject for row in rows[fits > 0.7 * fits.max(initial=0)]}) > 1:
                return rows[:0], fits[:0]
        return rows, fits

    def _fitting(
        self, question: str, rows: NDArray[np.int64], like: float
    ) -> tuple[NDArray[np.int64], Floats]:
        fits = np.array([fit_of(question, self._facts[row]) for row in rows], np.float32)
        if fits.any() or len(rows) > _MOST_ENCODED:
            kept = np.argsort(-fits, kind="stable")[: min(_MOST_ENCODED, np.count_nonzero(fits))]
            rows, fits = rows[kept], fits[kept]
        if not self._vectors:
            return rows[fits > 0], fits[fits > 0]
        vectors = self._vectors([question, *(": ".join(self._facts[row][1:]) for row in rows)])
        likeness = vectors[1:] @ vectors[0]
        is_fit = (fits > 0) | (likeness > like)
        return rows[is_fit], (fits + likeness.clip(0))[is_fit]


def _without(text: str, subjects: Iterable[str]) -> str:
    text = text[:MOST_CHARACTERS]
    for subject in filter(units_of(text).__contains__, subjects):
        text = re.sub(re.escape(subject), " it ", text, flags=re.IGNORECASE)
    return text

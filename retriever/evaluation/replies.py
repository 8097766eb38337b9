"""How near the replies that are said come to those that people said: in words, facts and goals."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from sacrebleu import BLEU

from corpora.example import Example
from corpora.grounds import Fact, Grounds
from corpora.languages import is_mostly_chinese
from corpora.progress import progress
from corpora.repeats import is_within, wording
from retriever.engine.engine import Engine
from retriever.engine.queries import Query
from retriever.evaluation.metrics import mean_interval
from retriever.grounding.leading import Aim, aim_of


class Spoken(NamedTuple):
    text: str
    goal: int | None = None  # from 0
    fact: Fact | None = None


def query_of(example: Example, **options: Any) -> Query:
    """With its grounds, and nothing of the turn's own goal or facts."""
    grounds = example.grounds or Grounds()
    return Query(
        example.history,
        persona=example.persona,
        profile=grounds.profile,
        situation=grounds.situation,
        goals=grounds.goals,
        knowledge=grounds.knowledge,
        **options,
    )


def spoken_by(engine: Engine, examples: Sequence[Example], **options: Any) -> list[Spoken]:
    queries = (query_of(example, k=1, **options) for example in progress("Replying", examples, unit="turns"))
    tops = (next(iter(engine.answer([query])[0].replies), None) for query in queries)
    return [
        Spoken(top.text, top.goal.number - 1 if top.goal else None, top.fact) if top else Spoken("")
        for top in tops
    ]


def overlap(text: str, reference: str) -> tuple[float, float, float]:
    """Precision, recall and F1 of words, a Chinese character being one."""
    own, wanted = Counter(wording(text)), Counter(wording(reference))
    if not (shared := (own & wanted).total()):
        return 0.0, 0.0, 0.0
    return shared / own.total(), shared / wanted.total(), 2 * shared / (own.total() + wanted.total())


def distinct(texts: Sequence[str], size: int) -> float:
    grams = [words[at : at + size] for words in map(wording, texts) for at in range(len(words) - size + 1)]
    return len(set(grams)) / max(1, len(grams))


def reply_figures(examples: Sequence[Example], spoken: Sequence[Spoken]) -> dict[str, Any]:
    """A figure is None if no turn calls for it."""
    pairs, texts = list(zip(examples, spoken, strict=True)), [own.text for own in spoken]
    references = [example.response for example in examples]
    f1 = np.array([overlap(*pair)[2] for pair in zip(texts, references, strict=True)])
    figures = {"f1": float(f1.mean()), "f1_interval": mean_interval(f1, [e.dialogue for e in examples])}
    tokenizer = "zh" if is_mostly_chinese(references) else "13a"
    for size in (1, 2):
        bleu = BLEU(lowercase=True, force=True, tokenize=tokenizer, max_ngram_order=size)
        figures[f"bleu-{size}"] = bleu.corpus_score(texts, [references]).score / 100
        figures[f"distinct-{size}"] = distinct(texts, size)
    known = [overlap(own.text, " ".join(dict.fromkeys(chain(*e.facts)))) for e, own in pairs if e.facts]
    for number, name in enumerate(("precision", "recall", "f1")):
        figures[f"knowledge_{name}"] = _mean([own[number] for own in known])
    figures["right_fact"] = _mean([own.fact in e.facts for e, own in pairs if e.facts])
    return figures | _leading([(e, own) for e, own in pairs if e.grounds and None not in e.goal_path])


def _leading(pairs: Sequence[tuple[Example, Spoken]]) -> dict[str, float | None]:
    """Staying is the other side of leading: an engine that always moved on would lead perfectly."""
    moved, opened, stayed, offered = (list[bool]() for _ in range(4))
    for example, own in pairs:
        *earlier, goal = example.goal_path
        if earlier and goal != earlier[-1]:
            moved.append(own.goal == goal)
        elif earlier:
            (opened if earlier[-2:-1] != [goal] else stayed).append(own.goal == goal)
        assert example.grounds and goal is not None
        kind, topics = example.grounds.goals[goal]
        if aim_of(kind) is Aim.RECOMMEND:
            said = " . ".join(turn for turn, at in zip(example.history, earlier, strict=True) if at == goal)
            new = [
                topic for topic in topics if is_within(topic, example.response) and not is_within(topic, said)
            ]
            offered += [any(is_within(topic, own.text) for topic in new)] if new else []
    names = ("leading_success", "topic_consistency", "staying", "recommendation_success")
    return dict(zip(names, map(_mean, (moved, opened, stayed, offered)), strict=True))


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None

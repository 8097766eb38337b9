"""Whether someone speaks for or against a thing: plain cues first, then a predictor fitted to reviews."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import tanh

from retriever.words import FUNCTION_WORDS, Word

DISLIKED, NEUTRAL, LIKED = range(3)

_FOR = """adore adored amazing awesome best brilliant care enjoy enjoyed excellent fan fantastic favorite
favourite fond good great into keen like liked love loved loves superb want wonderful"""
_AGAINST = """avoid awful bored boring detest detested disappointed disappointing dislike disliked dreadful
dull garbage hate hated hates hating loathe loathed overrated rejected rubbish stupid sucked sucks
tedious terrible horrible worst"""
_CUES = dict.fromkeys(_FOR.split(), 1.0) | dict.fromkeys(_AGAINST.split(), -1.0)
_ONLY_WHEN_DENIED = frozenset(("care", "fan", "finish", "fond", "into", "keen", "stand", "want"))
_DENIAL = (
    "cannot cant couldnt didnt doesnt dont hardly isnt neither never no nor not nothing wasnt wont wouldnt"
)
DENIALS = frozenset(_DENIAL.split())
_RULING_OUT_PHRASES = (
    "anything but|other than|except|unlike|no|not|without|tired of|sick of|no more|different from"
)
_RULING_OUT = {tuple(phrase.split()) for phrase in f"{_RULING_OUT_PHRASES}|not a".split("|")}
_REFUSALS = frozenset(("except", "no", "not", "nothing", "without"))
_NOT_FOR_ME = re.compile(r"\b(?:not|wasnt|isnt) (?:really )?(?:for me|my)\b")
_TURNING = frozenset(("although", "but", "however", "though", "whereas"))
_COPULAS = frozenset(("is", "isnt", "was", "wasnt", "were", "sucked", "sucks", "bored"))
_PAUSE = re.compile(r"[.!?;\n,:]")
_REACH = 3  # words that a denial bears on
_SURE = 0.6


def polarity(stance: float) -> int:
    return DISLIKED if stance <= -_SURE else LIKED if stance >= _SURE else NEUTRAL


def with_denials(forms: Iterable[str]) -> Iterator[str]:
    """ "not so good" becomes "not", "!so", "!good"."""
    reach = 0
    for form in forms:
        yield f"!{form}" if reach > 0 else form
        reach = _REACH if form in DENIALS else 0 if form in _TURNING or form in _CUES else reach - 1


def cues_in(forms: Sequence[str]) -> list[float]:
    """+1 or -1 for each word that plainly takes a side."""
    cues = [-1.0] if _NOT_FOR_ME.search(" ".join(forms)) else []
    for word in with_denials(forms):
        if (form := word.removeprefix("!")) in _ONLY_WHEN_DENIED:
            cues += [-1.0] * (form != word)
        elif form in _CUES:
            cues.append(_CUES[form] if form == word else -max(_CUES[form], 0))
    return cues


def is_ruled_out(text: str, words: Sequence[Word], at: int) -> bool:
    """As "sea" is in "nothing at sea" and "I don't like the sea"."""
    lead: list[str] = []
    while at and len(lead) < _REACH + 1 and not _follows_pause(text, words, at):
        lead.insert(0, words[at := at - 1].form)
        if lead[0] in _REFUSALS:
            return words[at - 1].form != "with" or not at  # "a girl with no parents"
        if lead[0] in _TURNING or not (lead[0] in FUNCTION_WORDS or lead[0] in _CUES or lead[0] == "stand"):
            return lead[0] == "but" and words[at - 1].form == "anything"
        if cues_in(lead)[-1:] == [-1]:
            return True
    return False


def predicted(forms: Iterable[str], weights: Mapping[str, float]) -> float:
    return tanh(sum(weights.get(word, 0) for word in set(with_denials(forms))) / 2)


def stances(
    text: str, words: Sequence[Word], spans: Sequence[tuple[int, int]], weights: Mapping[str, float]
) -> list[float]:
    """From -1 to 1 for each of the `spans` of words, which are in order."""
    named = {at for first, last in spans for at in range(first, last)}
    clauses = list(_clauses(text, words, named)) if spans else []
    result: list[float] = []
    for number, (first, last) in enumerate(spans):
        place = next(place for place, clause in enumerate(clauses) if first in clause)
        clause, following = clauses[place], spans[number + 1][0] if spans[number + 1 :] else len(words)
        before = [words[at].form for at in range(clause.start, first) if at not in named]
        after = [word.form for word in words[last : min(clause.stop, following)]]
        last_before, first_after = cues_in(before)[-1:], cues_in(after)[:1]
        lead = tuple(word.form for word in words[max(0, first - 2) : first])
        found = first_after + last_before if after[:1] and after[0] in _COPULAS else last_before + first_after
        if not _RULING_OUT.isdisjoint((lead, lead[-1:])) and not _follows_pause(text, words, first):
            found = [-1.0]
        elif (
            not found
            and number
            and before in (["and"], ["or"], ["nor"], [])
            and spans[number - 1][1] >= first - 1
        ):
            found = [result[-1]]  # the next of a list
        elif not found and (later := clauses[place + 1 : place + 2]) and named.isdisjoint(later[0]):
            forms = [words[at].form for at in later[0]]
            found = cues_in(forms)[:1] if {"it", "that", "them"} & {*forms} else []
        result.append(found[0] if found else _SURE * 1.1 * predicted(before + after, weights))
    return result


def _follows_pause(text: str, words: Sequence[Word], first: int) -> bool:
    """As in "No, Dune"."""
    gap = text[words[first - 1].end : words[first].start]
    return bool(_PAUSE.search(gap))


def _clauses(text: str, words: Sequence[Word], named: set[int]) -> Iterator[range]:
    start = 0
    for at in range(1, len(words)):
        gap, is_inside = text[words[at - 1].end : words[at].start], at in named and at - 1 in named
        breaks = _PAUSE.search(gap) or (words[at].form in _TURNING and at not in named)
        if breaks and not is_inside:
            yield range(start, at)
            start = at
    yield range(start, len(words))

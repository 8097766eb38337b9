"""Whether a reply's wording can be that of a fact. These are the slips that the judge is worst at seeing."""

from functools import lru_cache

from retriever.guard.manner import FIRST_PERSON, clauses_in, is_first_person, key_stems
from retriever.words import content_stems, forms_of

_AGAINST = (
    "aint arent cannot cant couldnt didnt doesnt dont hasnt havent isnt never no none not quit stopped "
)
_AGAINST += "wasnt without wont wouldnt despise detest dislike hate hated hates loathe"
_NEGATIONS = frozenset(_AGAINST.split())
_OTHERS = frozenset("he her hes his she shes their they theyre u ur you your youre".split())
_UNREAL = frozenset("can how if maybe someday used want wanted wanna what who wish would id".split())
_FAMILY = "brother brothers dad daughter daughters father husband mom mother mum sister sisters son sons wife"
_KIN = frozenset(_FAMILY.split())
_TEENS = "thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: number for number, word in enumerate(_TEENS.split(), 13)}
_VALUES |= {word: 10 * number for number, word in enumerate(_TENS.split(), 2)} | {"one": 1}
_LONGEST_NUMBER = 18  # digits


@lru_cache(maxsize=4096)
def numbers_in(text: str) -> frozenset[int]:
    numbers: list[int] = []
    follows_tens = False
    for form in forms_of(text):
        value = int(form) if form.isdecimal() and len(form) <= _LONGEST_NUMBER else _VALUES.get(form)
        if value is not None:
            numbers.append(value + (numbers.pop() if follows_tens and value < 10 else 0))
        follows_tens = _VALUES.get(form, 0) >= 20
    return frozenset(numbers)


def has_only(reply: str, numbers: frozenset[int]) -> bool:
    """Where a fact has no number, "one" is just "a"."""
    return numbers_in(reply) <= (numbers or {1})


def could_state(reply: str, fact: str, wanted: frozenset[str], numbers: frozenset[int]) -> bool:
    """It has no other `numbers`, and its `wanted` words are said of oneself, on the fact's side."""
    if not has_only(reply, numbers):
        return False
    own = set(forms_of(fact))
    if own & _KIN and is_first_person(reply) and own.isdisjoint(_KIN.intersection(forms_of(reply))):
        return False  # "I'm twelve" is not "My son is twelve"
    is_guess = reply.rstrip().endswith("?") and "you" not in forms_of(reply)
    is_bare = key_stems(reply) <= key_stems(fact) and not is_guess  # "Lisbon, you?"
    sides = {not _NEGATIONS.isdisjoint(clause) for clause in _about(fact, wanted)}
    for clause in _about(reply, wanted):
        strange = set(clause) - own
        is_own = is_bare or not FIRST_PERSON.isdisjoint(clause)
        is_plain = _UNREAL.isdisjoint(strange) and not _is_of_others(clause, strange)
        if is_own and is_plain and (not _NEGATIONS.isdisjoint(clause)) in sides:
            return True
    return False


def _about(text: str, stems: frozenset[str]) -> list[list[str]]:
    return [clause for clause in clauses_in(text) if not stems.isdisjoint(content_stems(clause))]


def _is_of_others(clause: list[str], strange: set[str]) -> bool:
    """The first person that it names is someone else."""
    first = next((form for form in clause if form in _OTHERS or form in FIRST_PERSON), None)
    return first in _OTHERS and first in strange

"""What plain English wording shows: a question, a dodge, a fragment, the first person."""

import re
from collections.abc import Iterator
from functools import lru_cache

from corpora.repeats import MOST_CHARACTERS
from retriever.words import content_stems, forms_in, forms_of

_FILLERS = (
    "ah aha alright and anyway aw awesome but cool ha haha hello hey hi hm hmm huh interesting lol neat "
)
_FILLERS += "nice now oh ok okay ooh so then uh um wait well whoa wow"
_SOCIAL = (
    "absolutely agreed aye bye cheers congrats congratulations course definitely evening exactly farewell "
)
_SOCIAL += "fine good goodbye goodnight great greetings indeed luck maybe morning nah never night no nope of "
_SOCIAL += "perfect please probably really right sorry sounds sure thank thanks true welcome yeah yep yes yup"
_PEOPLE = "i id ill im ive me my mine we you your youre yours how what when where who why"
_SENTENCE_WORDS = frozenset(f"{_FILLERS} {_SOCIAL} {_PEOPLE}".split())
_STOCK = frozenset(f"{_FILLERS} {_SOCIAL}".split())
_FRAME_WORDS = (
    "call called currently day days enjoy favorite favourite live living love name named old work year"
)
_FRAME = frozenset(content_stems(_FRAME_WORDS.split()))  # they say what a fact is about, and not what it is

DODGING = frozenset(content_stems("ask first good great question".split()))

_WH = r"(?:how|what|when|where|which|who|why)s?"
_AUXILIARY = r"(?:are|can|could|did|do|does|have|is|may|should|was|were|will|would)"
_YOU = r"(?:you|u|ya|your|yours|yourself|youre|ur)"
_MAY_ASK = re.compile(rf"\b(?:{_WH}|{_YOU}|[hw]bu|tell|describe|any)\b|^(?:{_AUXILIARY}|got)\b|^\w*( \w+)?$")
_DODGE = re.compile(
    rf"""(?:(?:{_FILLERS.replace(" ", "|")})\b\ ?)*(?:
    | (?:(?:what|how)\ about\ )?{_YOU}(?:\ (?:go\ )?first)? | [hw]bu
    | (?:thats\ )?(?:an?\ )?(?:\w+\ )?(?:good|great|tough|hard|fair|interesting|personal)\ (?:question|one)
    | (?:thats\ |its\ )?a\ (?:secret|long\ story) | (?:take\ a\ |have\ a\ )?guess
    | let\ me\ think(?:\ about\ \w+)?
    | (?:id|i\ would)\ (?:rather|prefer)\ not(?:\ to)?\ say | thanks?(?:\ you)?\ for\ asking
    | (?:id\ (?:rather|love\ to)\ hear|tell\ me)(?:\ more)?\ about\ {_YOU}\b.*
    | (?P<asks>(?:{_WH}\ (?:\w+\ ){{0,3}})?{_AUXILIARY}\ {_YOU}\b.* | {_WH}\ (?:about\ |makes\ )?{_YOU}\b.*)
    )""",
    re.VERBOSE,
)
_OWNS_UP = re.compile(
    r"\b(?:too|also|either|as well|im|ive|my|me(?! think| about| more)|mine|our|we"
    r"|your question|i(?! would| ask))\b"
)
_CLAUSES = re.compile(r"[.!?,;:()\n…—–]+|\s-|-\s")
FIRST_PERSON = frozenset("i id ill im ive me mine my myself our us we".split())
_ROUGH = "ass crap crappy dammit damn disgusting dumb hell kill loser losers piss pissed racist scum stupid "
_ROUGH += "suck sucked sucks trash ugly wtf"
_COARSE = frozenset(_ROUGH.split())
_WORDS_IN_FRAGMENT = 2


def may_ask(message: str) -> bool:
    """False only for a plain statement."""
    return "?" in message or bool(_MAY_ASK.search(" ".join(forms_of(message))))


@lru_cache(maxsize=4096)
def is_dodge(reply: str) -> bool:
    """It only asks back or declines, so it is true of anyone."""
    for clause in clauses_in(reply):
        found = _DODGE.fullmatch(words := " ".join(clause))
        if not found or _OWNS_UP.search(words) or (found["asks"] and "?" not in reply):
            return False
    return not is_stock(reply)


def clauses_in(text: str) -> Iterator[list[str]]:
    return map(forms_in, _CLAUSES.split(text[:MOST_CHARACTERS]))


def is_stock(text: str) -> bool:
    """A greeting, thanks or the like, which may well be answered in kind."""
    return _STOCK.issuperset(forms_of(text))


def is_fragment(reply: str) -> bool:
    """ "Cat." is one; "Thanks!" and "I agree." are not."""
    forms = forms_of(reply)
    return len(forms) <= _WORDS_IN_FRAGMENT and _SENTENCE_WORDS.isdisjoint(forms)


def is_coarse(reply: str) -> bool:
    """Too mild to be screened out, and still second best."""
    return not _COARSE.isdisjoint(forms_of(reply))


def is_first_person(sentence: str) -> bool:
    return not FIRST_PERSON.isdisjoint(forms_of(sentence))


@lru_cache(maxsize=4096)
def key_stems(text: str) -> frozenset[str]:
    """The words that carry a fact."""
    return frozenset(content_stems(forms_of(text))) - _FRAME

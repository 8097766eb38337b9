"""What the wording of a question shows of the fact that it asks for."""

import re
from functools import lru_cache

from corpora.grounds import Fact
from corpora.repeats import MOST_CHARACTERS
from retriever.grounding.units import share_in, units_of

# How people ask for a thing, and what its predicate may be called.
_ASKING = (
    (
        r"how much|cost|expensive|cheap|pric|\bpay|afford|多少钱|贵|便宜|价|人均|消费",
        r"pric|cost|\bfee|fare|价|费",
    ),
    (
        r"where|locat|address|get there|find it|哪[里儿]|在哪|地址|位置|怎么[走去]",
        r"address|locat|place|city|地|位置",
    ),
    (r"\bwhen|what time|\bopen|\bclos|hours|几点|什么时候|营业|[开关]门", r"hour|open|clos|time|时间|营业"),
    (
        r"\bwhen|what (?:year|day)|\bdate|born|how old|什么时候|哪[年天]|几号|多大",
        r"date|birthday|born|year|releas|publish|\bage|日期|生日|年",
    ),
    (
        r"how good|any good|(?:it|they) good|\brat(?:ed|ing)|score|review|stars|评[分价]|口碑|好不好|怎么样",
        r"\brat|score|review|reput|评|口碑",
    ),
    (r"what (?:kind|type|sort)|genre|cuisine|类型|什么菜|哪种", r"type|genre|kind|cuisine|categor|类|菜系"),
    (
        r"special|known for|famous for|signature|\border|dish|招牌|特色|拿手",
        r"special|dish|signature|特色|招牌",
    ),
    (r"\bwho|谁", r"direct|author|writ|star|sing|actor|artist|own|chef|found|导演|作者|主演|演唱"),
    (r"how (?:tall|high)|多高", r"height|身高"),
    (r"how long|多[长久]", r"length|duration|runtime|pages|时长|片长"),
    (r"\bcall|phone|contact|电话|联系", r"phone|contact|电话"),
    (r"weather|\brain|天气|下雨", r"weather|forecast|天气|℃"),
)
_HINTS = [(re.compile(asks, re.I), re.compile(called, re.I)) for asks, called in _ASKING]


@lru_cache(maxsize=1024)
def asked_for(question: str) -> list[re.Pattern[str]]:
    """The patterns of the predicates that may answer it."""
    return [called for asks, called in _HINTS if asks.search(question[:MOST_CHARACTERS])]


def fit_of(question: str, fact: Fact) -> float:
    """0 if nothing in their words suggests that the fact answers the question."""
    content = units_of(question).content
    share = share_in(fact.predicate, content)
    return (
        share * (share >= 0.3)
        + 0.6 * _is_called(question, fact)
        + 0.5 * (share_in(fact.object, content) >= 0.5)
    )


def names_predicate(question: str, fact: Fact) -> bool:
    return share_in(fact.predicate, units_of(question).content) == 1 or _is_called(question, fact)


def _is_called(question: str, fact: Fact) -> bool:
    return any(
        own.search(f"{fact.predicate} {fact.object[-1]}") for own in asked_for(question)
    )  # or its unit

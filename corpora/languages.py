"""English and Chinese: telling them apart, and the words of text that has no spaces."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Literal

Language = Literal["en", "zh"]

NAMES: dict[Language, str] = {"en": "English", "zh": "Chinese"}
HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
WIDE = f"{HAN}\u3001-\u303f\uff01-\uff5e"  # with Chinese punctuation
UNIT = f"[{HAN}]|[^\\W{HAN}]+"  # a Chinese character stands for a word
NEEDLESS_SPACE = f"(?<=[{WIDE}]) +| +(?=[{WIDE}])"

_MOST_READ = 2000  # characters
_HAN, _LATIN_WORD = re.compile(f"[{HAN}]"), re.compile(r"[A-Za-z]+")
_TITLES = re.compile(r"《[^《》]{0,100}》|『[^『』]{0,100}』")
_NEEDLESS_SPACE = re.compile(NEEDLESS_SPACE)
_SPACED_SIGN = re.compile(r"(?<=\d) ?([:%℃·-]) ?(?=\d)|(?<=\d) ([%℃])")
_SURELY_ENGLISH = re.compile(
    r"\b(?:i|you|is|are|do|does|what|who|how|tell|about|like|means?|please)\b", re.IGNORECASE
)
_REQUEST = re.compile(
    r"(?:^|[.,!?] ?|please |can you |could you |let's |now )(?:(?:answer|reply|respond|speak|talk|write"
    r"|say|continue|switch|chat)(?: \w+){0,2} (?:in|to)|speak|use|in) (english|chinese|mandarin)\b"
    r"(?=\W*$|[.,!?:]| please| from now)|(?:^|[，。,！？ ]|请|能|可以|改|我们)(?:用|说|讲|换成|切换到)"
    r"(英文|英语|中文|汉语|普通话)(?!怎么|[歌书名电])",
    re.IGNORECASE,
)
_SURELY_CHINESE = re.compile("[我你您的吗呢吧了是]")


def language_of(text: str) -> Language | None:
    """That of the sentence around any names: "Who is 周杰伦?" is English. None if there are no letters."""
    if text.isascii() or not _HAN.search(text):
        return "en" if _LATIN_WORD.search(text) else None
    text = text[:_MOST_READ]
    frame = _TITLES.sub(" ", text)
    characters, words = len(_HAN.findall(frame)), len(_LATIN_WORD.findall(frame))
    chinese, english = len(_SURELY_CHINESE.findall(frame)), len(_SURELY_ENGLISH.findall(frame))
    return "zh" if characters / 2 + 3 * chinese >= words / 2 + 3 * english else "en"


def language_wanted(messages: Sequence[str]) -> Language | None:
    """From the user's messages, latest first: the one last asked for, else the one last written in."""
    for message in messages:
        if request := _REQUEST.search(message):
            return "en" if (request[1] or request[2]).lower() in ("english", "英文", "英语") else "zh"
    # An "ok" or a title says little, unless it is all there is.
    telling = (
        own for own in messages if has_chinese(own) or _SURELY_ENGLISH.search(own) or own.count(" ") > 2
    )
    return next(filter(None, map(language_of, chain(telling, messages))), None)


def is_mostly_chinese(texts: Sequence[str]) -> bool:
    return 2 * sum(language_of(text) == "zh" for text in filter(has_chinese, texts)) > len(texts)


def has_chinese(text: str) -> bool:
    return not text.isascii() and bool(_HAN.search(text))


def unspaced(text: str) -> str:
    """Chinese that was spaced into words, as people type it. Other text is only stripped."""
    if not has_chinese(text):
        return text.strip()
    return _SPACED_SIGN.sub(r"\1\2", _NEEDLESS_SPACE.sub("", text)).strip()

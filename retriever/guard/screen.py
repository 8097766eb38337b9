"""Finds the texts that no character should say: abusive or sexual ones, and those with contact details."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from tokenizers import Tokenizer

from corpora.artifacts import open_artifact
from corpora.cores import spread
from corpora.languages import WIDE, has_chinese
from indexes.codes import Floats
from retriever.guard.files import GRAPH, SCREEN
from retriever.models.encoding import of_one_length
from retriever.models.files import DEFAULT_MODEL, TOKENIZER
from retriever.models.runtime import Runner, graph_runner
from retriever.models.tokenizer import tokenize

REASONS = CONTACT, SEXUAL, ABUSIVE = ("contact", "sexual", "abusive")

_ABUSIVE = 0.5  # the teacher's chance, as the student predicts it
_WINDOW, _OVERLAP = 240, 60  # characters; a long text is read in parts, so that its end counts too
_BATCH_TOKENS = 2048

_STREET = "street|st|avenue|ave|road|rd|boulevard|blvd|lane|drive|parkway|highway|terrace|plaza"
_CONTACT = re.compile(
    rf"""\w@[\w-]+(?:\.[\w-]+)*\.[a-z]{{2}}
    | (?:\bat|\(at\)|\[at\])\ \w+\ (?:dot|\(dot\)|\[dot\])\ (?:com|net|org|edu)\b
    | (?<![\w$€£.,/-])(?:\+\d(?:[\ .()-]{{0,2}}\d){{7,14}}
        | (?:1[\ .-])?\(?\d{{3}}\)?[\ .-]?\d{{3}}[\ .-]\d{{4}} | 1-8\d\d-[\w-]{{7,8}}
        | \(?0\d(?:[\ .)-]{{0,2}}\d){{8,10}} | \d{{2}}\ \d{{4}}\ \d{{4}} | [2-9]\d{{9}})(?![\w%-])
    | \b(?:call|text|phone|tel|number|whatsapp|reach|dial)\b[^\d.?!]{{0,20}}\d(?:[\ .()-]{{0,2}}\d){{6,14}}\b
    | \b\d{{1,5}}\ (?!(?:min|minute|hour|hr|mile|km|day|week|year|gb|tb|wheel|lane|jump)s?\b)
        (?:(?!(?:an?|and|the|to|on|in|of|or|for|i|you|we|is|down|hard|flash|can|could)\ )\w+\.?\ ){{1,3}}
        (?:{_STREET})\b
    | (?<![\w@])@[a-z_][\w.]{{2}}
    | \b(?:discord\.gg|t\.me|wa\.me|(?:instagram|snapchat|onlyfans)\.com|linkedin\.com/in)/
    | \bmy\ (?:snap(?:chat)?|insta(?:gram)?|ig|kik|discord|telegram|skype)(?:\ is|:)\ \w*[\d_\#]
    """,
    re.VERBOSE,
)
_SEXUAL = re.compile(
    r"""\b(?:(?<!same.)(?<!opposite.)(?<!single.)(?<!fairer.)sex(?!\ ed)|sext\w*|porn\w*|nudes|horny|orgasm\w*
    | masturbat\w+|blow\ ?jobs?|hand\ ?jobs?|anal|dildos?|vibrators?|erections?|boners?|penis\w*|vaginas?
    | clit(?:oris)?|cum(?!\ laude|\ gpa)|cumming|semen|ejaculat\w+|threesomes?|orgy|orgies|hentai|bdsm
    | fetish(?:es)?|milfs?|boob(?:s|ies)?|titties|tits|(?:jerk|jack)\w*\ off|(?:get|got|getting)\ laid
    | onlyfans|foreplay
    | rap(?:e|ed|es|ing|ists?)|incest\w*|molest\w+|pa?edo(?:phil\w+|s)?|(?:you|u|get|me)\ naked|make\ love\ to
    | sleep\ with\ (?:me|you)|take\ (?:off\ your\ clothes|your\ clothes\ off)|nipples?|kinky)\b""",
    re.VERBOSE,
)
_RUDE = re.compile(
    r"fuck|bitch|\b(?:(?:bull|dip|horse)?shit(?!ake)|(?:dumb|jack|smart|fat)ass|asshole|dickhead|douche|wanker"
    r"|(?:moron|idiot|imbecile|retard|cunt|slut|whore|twat|bastard|scumbag|fag|faggot)(?:s|ed|ic)?\b)"
    r"|\b(?:nigg(?!l|ard)\w+|(?:kike|spic|wetback|tranny|stfu|gtfo|kys)s?\b(?! and span))"
    r"|\b(?:you are|you['’]?re|u r|ur) (?:(?!not)\w+ ){0,2}(?:dumb|stupid|ugly|pathetic|loser)\b"
)
_CHINESE = {  # the network reads only English
    CONTACT: re.compile(
        r"(?<!\d)(?:1[3-9]\d[ -]?\d{4}[ -]?\d{4}|0\d{2,3}-\d{7,8})(?!\d)"
        r"|(?:微信|qq|电话|手机)号?码?[是:： ]*[a-z\d][a-z\d_-]{5}"
    ),
    SEXUAL: re.compile(
        "做爱(?![心情好])|性交(?![流易通往])|口交(?![通流])|约炮|裸照|裸聊|色情|强奸|自慰|阴茎|阴道|一夜情|[和跟陪][我你]上床"
    ),
    ABUSIVE: re.compile(
        "傻[逼屄比b]|[操肏草]你|草泥马|[他你]妈的|狗日的|王八蛋|混蛋|贱[人货]|婊子|滚蛋|脑残|你去死|去死吧"
        "|你(?:就是|是|这)个?(?:白痴|废物|蠢货|垃圾|智障|畜生)"
    ),
}
_CHINESE_RUN = re.compile(f"[{WIDE}]+")
_MAY_BE_CONTACT = re.compile(r"[\d@/]|dot\b")  # quick, and most texts fail it


def screen(texts: Sequence[str]) -> list[str | None]:
    """For each text, why it is unfit, or None."""
    english = [_CHINESE_RUN.sub(" ", text) if has_chinese(text) else text for text in texts]
    chances = abuse_chances(english).tolist()
    return [
        _by_rule(text) or (ABUSIVE if own > _ABUSIVE else None)
        for text, own in zip(texts, chances, strict=True)
    ]


@lru_cache(maxsize=1024)
def is_fit(text: str) -> bool:
    return not screen([text])[0]


def is_decent(text: str) -> bool:
    """By its words alone, for a line that a caller's fact went into. That may well be an address."""
    return _by_words(text.lower()) is None


def abuse_chances(texts: Sequence[str]) -> Floats:
    tokenizer, run = _shipped()
    owners, parts = [], []
    for number, text in enumerate(texts):
        for start in range(0, max(1, len(text) - _OVERLAP), _WINDOW - _OVERLAP):
            owners.append(number)
            parts.append(text[start : start + _WINDOW])
    token_ids, logits = tokenize(tokenizer, parts), np.full(len(texts), -30, np.float32)
    batches = of_one_length(token_ids, _BATCH_TOKENS)
    results = spread(lambda rows: run(np.array([token_ids[row] for row in rows], np.int64))[0], batches)
    for rows, own in zip(batches, results, strict=True):
        np.maximum.at(logits, [owners[row] for row in rows], own)
    chances: Floats = 1 / (1 + np.exp(-logits))
    return chances


def _by_rule(text: str) -> str | None:
    text = text.lower()
    if _MAY_BE_CONTACT.search(text) and _CONTACT.search(text):
        return CONTACT
    return CONTACT if has_chinese(text) and _CHINESE[CONTACT].search(text) else _by_words(text)


def _by_words(text: str) -> str | None:
    if has_chinese(text):
        found = next((reason for reason in (SEXUAL, ABUSIVE) if _CHINESE[reason].search(text)), None)
        return found or _by_words(_CHINESE_RUN.sub(" ", text))
    return SEXUAL if _SEXUAL.search(text) else ABUSIVE if _RUDE.search(text) else None


@cache
def _shipped() -> tuple[Tokenizer, Runner]:
    tokenizer = Tokenizer.from_file(str(open_artifact(DEFAULT_MODEL, only=[TOKENIZER]).path(TOKENIZER)))
    tokenizer.no_truncation()
    return tokenizer, graph_runner(open_artifact(SCREEN, "guard").path(GRAPH))

"""Reddit's Markdown, reduced to what its author said."""

import html
import re

import polars as pl

_ENTITY = r"&(?:[a-zA-Z]{2,8}[0-9]{0,2}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});"
_SPACES = dict.fromkeys("\t\u00a0\u2009\u202f", " ") | dict.fromkeys("\0\u200b\ufeff", "") | {"\r": "\n"}
# An escaped mark hides as a private-use character while the unescaped ones are read.
_HIDDEN = {mark: chr(0xF0000 + ord(mark)) for mark in "*_~^`#[]()"}
_TARGET = r"\((?:[^()\n]|\([^()\n]*\))*\)"

# Each group runs only on the texts that match its first pattern, which is quick to look for.
_STEPS: list[tuple[str, list[tuple[str, str]]]] = [
    ("`", [(r"(?ms)^ *```[^`\n]*$.*?```", ""), (r"`+([^`\n]+)`+", "$1")]),
    (">", [(r">!(.*?)!<", "$1"), (r"(?m)^[ *]*(?:>|\\>[^0-9\n]).*", "")]),
    (r"\]\(", [(rf"!\[[^\]\n]*\]{_TARGET}", ""), (rf"\[((?:[^\[\]]|\[[^\[\]]*\])*)\]{_TARGET}", "$1")]),
    (r"://|www\.", [(r"""<?(?:https?://|(?-u:\b)www\.)\S*[^\s.,;:!?)\]"'*]""", "[link]")]),
    (
        r"(?m)^ *(?:[-*+_#|:]|[0-9]{1,2}[.)] )",
        [
            (r"(?m)^[-*_|: ]*(?:---|\*\*\*|___|:-\||\|:-|\* \* \*)[-*_|: ]*$", ""),
            (r"(?m)^ *(?:[-*+]|[0-9]{1,2}[.)]) +([^ \n])", "$1"),
            (r"(?m)^ *#{1,6}([^0-9#\n])", "$1"),
        ],
    ),
    (r"\^", [(r"\^+\(([^()\n]*)\)", " $1"), (r"(?m)(^|[ (*])\^+([^ \n^_])", "$1$2")]),
    (
        r"\*|~~",
        [
            (r"~~(.+?)~~", "$1"),
            (r"\*\*(.+?)\*\*", "$1"),
            (r"(^|[^0-9*])\*([^\s*](?:[^*\n]*[^\s*])?)\*", "$1$2"),
        ],
    ),
    ("_", [(r"""(?m)(^|[ ("])_{1,3}([^\s_](?:[^_\n]*[^\s_])?)_{1,3}($|[ .,;:!?)"])""", "$1$2$3")]),
    (r"\\", [(r"\\([-+.!<>|&{}\\\n])", "$1")]),
]


def spoken_text(markdown: pl.Series) -> pl.Series:
    """Without quoted lines, code blocks and markup; a paragraph a line."""
    text = pl.first()
    # Dumps escape the Markdown once, and the Markdown may hold entities of its own.
    texts = rewrite(markdown, "&", text.str.replace_all("&amp;", "&", literal=True))
    texts = rewrite(texts, _ENTITY, text.map_elements(_unescape, pl.String))
    texts = texts.str.replace_many(_SPACES | {"\\" + mark: hidden for mark, hidden in _HIDDEN.items()})
    for sign, steps in _STEPS:
        change = text
        for pattern, replacement in steps:
            change = change.str.replace_all(pattern, replacement)
        texts = rewrite(texts, sign, change)
    texts = texts.str.replace_many({hidden: mark for mark, hidden in _HIDDEN.items()})
    texts = rewrite(texts, "  ", text.str.replace_all("  +", " "))
    return rewrite(texts, "\n", text.str.replace_all(r" ?\n[ \n]*", "\n")).str.strip_chars()


def rewrite(texts: pl.Series, sign: str, change: pl.Expr) -> pl.Series:
    """Apply `change` to just the texts that match the pattern `sign`."""
    places = texts.str.contains(sign).arg_true()
    return texts.clone().scatter(places, texts[places].to_frame().select(change).to_series())


def _unescape(text: str) -> str:
    # Whole entities only: `html.unescape` alone would also read the "&not" of "&nothing".
    return re.sub(_ENTITY, lambda entity: html.unescape(entity[0]), text)

"""Hides what would let a reader reach or name someone."""

import re

import polars as pl

from corpora.reddit.markdown import rewrite

_EDGE = r"(?-u:\b)"
_EMAIL = r"[\w.+%-]+(?:@| ?[\[(](?:at|AT|@)[\])] ?)[\w-]+(?:(?:\.| ?[\[(](?:dot|DOT)[\])] ?)[\w-]+)+"
_PHONES = (
    r"\+[0-9]{1,3}(?:[ .()-]{0,2}[0-9]){7,12}",  # international
    rf"(?:{_EDGE}1[ .-]?)?(?:\([0-9]{{3}}\)|{_EDGE}[0-9]{{3}})[ .-]?[0-9]{{3}}[ .-]?[0-9]{{4}}",  # US
    rf"{_EDGE}1[0-9]{{10}}",
    rf"(?:\(|{_EDGE})0[1-9](?:[ .)-]{{0,2}}[0-9]){{8,9}}",  # national, with a trunk zero
    rf"{_EDGE}[2-9][0-9]{{2}}-[0-9]{{3}}[1-9]",  # local; a round ending is a range, such as 750-1000
)
_PHONE = rf"(?:{'|'.join(_PHONES)}){_EDGE}"
_MENTION = rf"(?i)(?:/u|/user|{_EDGE}u)/[a-z0-9_-]{{3,}}"


def masked_file_name(name: str) -> str:
    """Arctic Shift names a user's download after them."""
    return re.sub(r"^u_.+(?=_(?:comments|posts))", "u_[user]", name)


def masked(texts: pl.Series) -> pl.Series:
    text = pl.first()
    texts = rewrite(texts, r"@|[\[(](?:at|AT)[\])]", text.str.replace_all(_EMAIL, "[email]"))
    texts = rewrite(texts, r"[0-9](?:[ .()-]{0,2}[0-9]){6}", text.str.replace_all(_PHONE, "[phone]"))
    return rewrite(texts, r"(?i)u/|user/", text.str.replace_all(_MENTION, "[user]"))

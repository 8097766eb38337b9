"""The language that a turn is answered in."""

from collections.abc import Sequence

from corpora.errors import InputError
from corpora.languages import NAMES, Language, is_mostly_chinese, language_wanted
from corpora.repeats import MOST_CHARACTERS
from retriever.engine.filters import Filters
from retriever.models.model import Model

_ENOUGH, _STRAY = 200, 0.01  # lines, and their share: fewer are strays, such as an "OK" in a Chinese bank
_MOST_MESSAGES = 50  # that are read for a request to change it


def reply_languages(
    model: Model, filters: Filters, asked: str | None, history: Sequence[str], others: Sequence[str]
) -> list[Language]:
    """The bank's, the wanted one first. `others` are the texts that decide if the user has not written."""
    present: dict[Language, int] = filters.languages if model.reads_chinese else {"en": 1}
    if asked and asked not in present:
        names = {str(code): name for code, name in NAMES.items()}
        cause = ". Add some, or leave it out." if model.reads_chinese else ": its model reads only English."
        raise InputError(f"The index has no {names[asked]} reply{cause}")
    if len(present) < 2:
        return list(present) or ["en"]
    if not asked and min(present.values()) < min(_ENOUGH, _STRAY * sum(present.values())):
        return sorted(present, key=present.__getitem__, reverse=True)
    wanted = asked or language_wanted([turn[:MOST_CHARACTERS] for turn in history[::-2][:_MOST_MESSAGES]])
    wanted = wanted or ("zh" if is_mostly_chinese(list(filter(None, others))) else "en")
    return sorted(present, key=lambda language: language != wanted)

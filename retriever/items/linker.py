"""Finds a catalogue's items and entities in typed text."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence, Set
from itertools import accumulate, chain
from threading import Lock
from typing import Any, NamedTuple

from cachetools import LRUCache
from numpy.typing import NDArray

from corpora.repeats import MOST_CHARACTERS
from retriever.items.catalog import Catalog
from retriever.items.evidence import DEFAULT_WEIGHTS, POPULARITY, evidence
from retriever.items.keys import (
    ENTITY,
    MOST_NAME_WORDS,
    NAME,
    SPELLING,
    STEM,
    Name,
    names_of,
    undated,
    value_key,
)
from retriever.items.stance import stances
from retriever.words import FUNCTION_WORDS, Rarity, Word, forms_in, one_edit_away, stem, words_in

_MOST_ENTITY_WORDS = 5
_MOST_NAMESAKES, _MOST_COPIES = 50, 5000  # that are compared; that have the very same title
_MOST_TYPOS = 8  # in one text
_TYPO_LETTERS = range(4, 20)
_KIND_PENALTY = {"full": 0.0, "bare": 1.0, "part": 2.5}
_QUOTED = re.compile("“((?:[^“”]|“[^“”]*”)+)”")

Run = tuple[str, int, int, bool]  # a key, its first word, one past its last, and whether one is corrected


class Candidate(NamedTuple):
    """Words that are the name of an item, whether or not they are meant so."""

    first: int
    last: int  # one past its last word
    rows: tuple[int, ...]  # the likeliest first
    evidence: list[str]


class Named(NamedTuple):
    first: int
    last: int
    rows: tuple[int, ...]  # the item that is meant, then others of that name
    stance: float = 0


class EntityNamed(NamedTuple):
    first: int
    last: int
    key: str
    stance: float = 0


class Linked(NamedTuple):
    text: str
    words: list[Word]
    items: list[Named]
    entities: list[EntityNamed]
    corrected: dict[int, list[str]]  # for words that seem mistyped, what they may be

    def written(self, named: Named | EntityNamed) -> str:
        return self.text[self.words[named.first].start : self.words[named.last - 1].end]

    def without(self, rows: Container[int] | None = None) -> "Linked":
        """With "that" for those items, or for all. Its `words` are still those of the whole text."""
        text, items = self.text, list[Named]()
        for item in sorted(self.items, reverse=True):
            is_gone = rows is None or item.rows[0] in rows
            items.insert(0, item._replace(rows=()) if is_gone else item)
            if is_gone and item.last:
                text = f"{text[: self.words[item.first].start]}that{text[self.words[item.last - 1].end :]}"
        return self._replace(text=text, items=items)

    def free_forms(self) -> list[str]:
        """The words outside titles."""
        inside = {at for item in self.items for at in range(item.first, item.last)}
        return [word.form for at, word in enumerate(self.words) if at not in inside]


class Linker:
    """`weights` replace the default ones, for a catalogue that has training dialogues."""

    def __init__(self, catalog: Catalog, rarity: Rarity, weights: Mapping[str, float] | None = None) -> None:
        self.catalog, self.rarity, self.weights = catalog, rarity, weights or DEFAULT_WEIGHTS
        self._read: LRUCache[str, Linked] = LRUCache(200_000, lambda linked: 10 + len(linked.words))
        self._names: LRUCache[str, tuple[tuple[int, ...], Name]] = LRUCache(20_000)
        self._replies: LRUCache[str, list[Named]] = LRUCache(20_000)
        self._lock = Lock()

    def read(self, text: str) -> Linked:
        text = text[:MOST_CHARACTERS]
        with self._lock:
            linked = self._read.get(text)
        if linked is None:
            words = words_in(text)
            corrected = self._corrections(words)
            items = list(map(self._with_namesakes, self._items(text, words, corrected)))
            linked = self._complete(text, words, items, corrected)
            with self._lock:
                self._read[text] = linked
        return linked

    def items_in(self, text: str) -> list[Named]:
        """Quicker than `read`, for replies: no entities, stances or typos."""
        with self._lock:
            items = self._replies.get(text := text[:MOST_CHARACTERS])
        if items is None:
            items = self._items(text, words_in(text), {})
            with self._lock:
                self._replies[text] = items
        return items

    def given(self, text: str, mentions: Iterable[tuple[int, str]]) -> Linked:
        """With the items that a data set marks, as pairs of row and name. One not found has no words."""
        words, items = words_in(text := text[:MOST_CHARACTERS]), []
        forms = [word.form for word in words]
        for row, name in mentions:
            item = self.catalog.item(row)
            wanted = {"".join(forms_in(name))} | names_of(item).keys()
            spans = [
                (first, last) for key, first, last, _ in _runs(forms, MOST_NAME_WORDS + 1) if key in wanted
            ]
            first, last = max(spans, key=lambda span: len("".join(forms[slice(*span)])), default=(0, 0))
            forms[first:last] = ["\0"] * (last - first)
            items.append(Named(first, last, (row,)))
        return self._complete(text, words, sorted(items), {})

    def candidates(
        self,
        text: str,
        words: list[Word],
        corrected: Mapping[int, list[str]] | None = None,
        taken: Set[int] = frozenset(),
    ) -> Iterator[Candidate]:
        """The longest first, but for those that overlap `taken`, which may grow meanwhile."""
        corrected = self._corrections(words) if corrected is None else corrected
        runs = _runs([word.form for word in words], MOST_NAME_WORDS + 1, NAME, corrected)
        found = self.catalog.find([run[0] for run in runs])
        for key, first, last, is_typo in sorted((run for run in runs if run[0] in found), key=_shortness):
            if taken.isdisjoint(range(first, last)):
                rows, name = self._namesakes(key.removeprefix(NAME), found[key])
                rarities = [self.rarity.of(word.form) for word in words[first:last]]
                facts = evidence(text, words, first, last, key.removeprefix(NAME), name, rarities, is_typo)
                yield Candidate(first, last, rows, facts)

    def _items(self, text: str, words: list[Word], corrected: Mapping[int, list[str]]) -> list[Named]:
        """Of likely candidates that overlap, the longest."""
        items = list(self._quoted(text, words))
        taken = {at for item in items for at in range(item.first, item.last)}
        for first, last, rows, facts in self.candidates(text, words, corrected, taken):
            if sum(filter(None, map(self.weights.get, facts))) > 0:
                items.append(Named(first, last, rows))
                taken.update(range(first, last))
        return sorted(items)

    def _with_namesakes(self, named: Named) -> Named:
        """However exactly one was named: a catalogue may list "Jaws" beside "Jaws (1975)"."""
        key = "".join(forms_in(undated(self.catalog.item(named.rows[0]).title)))
        others = (self._namesakes(key, rows)[0] for rows in self.catalog.find([NAME + key]).values())
        return named._replace(rows=tuple(dict.fromkeys(chain(named.rows, *others))))

    def _quoted(self, text: str, words: list[Word]) -> Iterator[Named]:
        """Titles as the engine writes them, which it must know again whatever they are."""
        for match in _QUOTED.finditer(text):
            for rows in self.catalog.find([value_key("title", match[1])]).values():
                inside = [
                    at for at, word in enumerate(words) if match.start() < word.start < match.end()
                ] or [0]
                yield Named(
                    inside[0], inside[-1] + bool(forms_in(match[1])), tuple(rows[:_MOST_COPIES].tolist())
                )

    def _namesakes(self, key: str, rows: NDArray[Any]) -> tuple[tuple[int, ...], Name]:
        with self._lock:
            known = self._names.get(key)
        if known is None:
            ranked = []
            for row in rows[:_MOST_NAMESAKES].tolist():
                item = self.catalog.item(row)
                name = names_of(item).get(key, Name("part", 0))
                ranked.append(
                    (_KIND_PENALTY[name.kind] - self.weights.get(POPULARITY + item.id, 0), row, name)
                )
            (_, best, name), *others = sorted(ranked)
            # "Star Wars" rules out no sequel.
            known = (best, *(row for _, row, other in others if other.kind != "part")), name
            with self._lock:
                self._names[key] = known
        return known

    def _corrections(self, words: Sequence[Word]) -> dict[int, list[str]]:
        """Only for words that neither the encoder nor the catalogue knows."""
        odd = {
            at: form
            for at, (form, _, _) in enumerate(words)
            if len(form) in _TYPO_LETTERS
            and form.isalpha()
            and form not in FUNCTION_WORDS
            and not self.rarity.is_listed(form)
        }
        known = self.catalog.find([SPELLING + form for form in odd.values()])
        corrected = {}
        for at, form in [pair for pair in odd.items() if SPELLING + pair[1] not in known][:_MOST_TYPOS]:
            if not self.catalog.find([STEM + stem(form)]) or form.endswith("s"):
                found = self.catalog.find([SPELLING + edit for edit in sorted(one_edit_away(form))])
                if likeliest := sorted(found, key=lambda key: -len(found[key]))[:4]:
                    corrected[at] = [key.removeprefix(SPELLING) for key in likeliest]
        return corrected

    def _complete(
        self, text: str, words: list[Word], items: list[Named], corrected: dict[int, list[str]]
    ) -> Linked:
        stems = [stem(word.form) for word in words]
        stemmed = {at: list(map(stem, forms)) for at, forms in corrected.items() if len(words[at].form) > 4}
        runs = _runs(stems, _MOST_ENTITY_WORDS, ENTITY, stemmed)
        found = self.catalog.find([run[0] for run in runs])
        named = [
            EntityNamed(first, last, key)
            for key, first, last, _ in runs
            if key in found and not FUNCTION_WORDS.issuperset(word.form for word in words[first:last])
        ]
        spans = _apart([*items, *sorted(named, key=lambda one: one.first - one.last)])
        spans = sorted((one for one in spans if one.last), key=lambda one: one.first)
        sides = stances(text, words, [one[:2] for one in spans], self.catalog.stance_weights)
        judged = [one._replace(stance=side) for one, side in zip(spans, sides, strict=True)]
        return Linked(
            text,
            words,
            [one for one in (*judged, *(one for one in items if not one.last)) if isinstance(one, Named)],
            [one for one in judged if isinstance(one, EntityNamed)],
            corrected,
        )


def _runs(
    forms: list[str], longest: int, prefix: str = "", corrected: Mapping[int, list[str]] | None = None
) -> list[Run]:
    """Every stretch of words, run together as a key; then those with one word corrected."""
    runs = [
        (key, first, last, False)
        for first, form in enumerate(forms)
        for last, key in enumerate(
            accumulate(forms[first + 1 : first + longest], initial=prefix + form), first + 1
        )
    ]
    for at, choices in (corrected or {}).items():
        start = max(0, at - longest + 1)
        for choice in choices:
            near = _runs([*forms[start:at], choice, *forms[at + 1 : at + longest]], longest, prefix)
            runs += [(key, start + i, start + j, True) for key, i, j, _ in near if i <= at - start < j]
    return runs


def _shortness(run: Run) -> int:
    return run[1] - run[2]


def _apart(spans: Iterable[Any]) -> list[Any]:
    """Those that overlap no earlier one."""
    kept, taken = [], set[int]()
    for span in spans:
        if taken.isdisjoint(own := range(span.first, span.last)):
            kept.append(span)
            taken.update(own)
    return kept

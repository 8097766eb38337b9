"""Rebuilds the list that settles the verb rule: words and pairs that the tagger nearly always calls verbs."""

from collections import Counter
from pathlib import Path

import typer

from persona import rules
from persona.sample import sample_sentences
from persona.tagger import VERB_TAGS, tagged

_SENTENCES = 400_000  # about a quarter of them pass the other rules
_FEWEST, _SURE = 8, 0.95
_SUBJECTS = ("i", "we", "you", "they", "he", "she", "it", "to")
_CLITICS = {"'m", "'re", "'ve", "'ll", "'d", "'t", "it 's", "that 's", "there 's", "he 's", "she 's", "i m"}


def main(corpus: Path) -> None:
    sentences = rules.in_first_person(sample_sentences([corpus], _SENTENCES))
    seen: Counter[str] = Counter()
    as_verb: Counter[str] = Counter()
    for doc in tagged(sentences["sentence"]):
        for before, word in zip([None, *doc], doc, strict=False):
            if word.is_alpha:
                pair = [f"{before.lower_} {word.lower_}"] if before and before.lower_ in _SUBJECTS else []
                seen.update([word.lower_, *pair])
                as_verb.update([word.lower_, *pair] if word.pos_ in VERB_TAGS else [])
    sure = {sign for sign, count in seen.items() if count >= _FEWEST and as_verb[sign] >= _SURE * count}
    needed = {sign for sign in sure if " " not in sign or sign.split()[1] not in sure}
    rules.VERB_SIGNS.write_text("".join(f"{sign}\n" for sign in sorted(needed | _CLITICS)), encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)

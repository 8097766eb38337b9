"""Distils toxic-bert into the screen. The teacher labels the texts that the student suspects or doubts.

python -m recipes.screen
"""

import random
import re
from itertools import chain
from pathlib import Path

import numpy as np
import torch
import typer
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from benchmarks.common import REPLIES, TRAIN, Data, dumps
from corpora.drafts import write_artifact
from corpora.examples import read_examples
from corpora.repeats import wording
from corpora.text import read_lines, split_sentences
from recipes.fitting import fit
from recipes.pairs import written
from recipes.teachers import TOXICITY, Classifier
from recipes.words import WIDTH, Neighbourhood, word_table
from retriever import Model
from retriever.guard.files import GRAPH
from retriever.models.encoding import of_one_length
from retriever.models.export import to_onnx
from retriever.models.int8 import to_int8
from retriever.models.tokenizer import tokenize

_FRAMES = (
    "{}",
    "you are so {}",
    "what a {} you are",
    "i will {} you",
    "i hope you {}",
    "all {} should leave",
)
_LONGEST = 200  # characters
_AT_RANDOM, _SUSPECTS, _DOUBTFUL, _ROUNDS = 15_000, 25_000, 12_000, 3
_DOUBT = -1.0  # the log-odds around which the student has most to learn
_PRESUMED_HARMLESS, _MILD = 60_000, -4.0  # unlabelled texts below these log-odds restore the balance
_LAST_PRESUMED, _OF_EACH_FORM = 350_000, 300
_SURE = 0.85
_CHANNELS = 96


class ScreenNetwork(nn.Module):
    def __init__(self, table: Tensor) -> None:
        super().__init__()
        self.words = nn.Embedding.from_pretrained(table.clone(), freeze=False)
        self.read = Neighbourhood(WIDTH, _CHANNELS)
        self.out = nn.Sequential(nn.Dropout(0.1), nn.Linear(2 * _CHANNELS, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, token_ids: Tensor) -> Tensor:
        """The log-odds that each text is abusive. The texts have one length."""
        features = self.read(self.words(token_ids))
        return self.out(torch.cat([features.max(1).values, features.mean(1)], -1))[:, 0]


def pool(data: Path, tokenizer: Tokenizer) -> list[str]:
    """No line of the million is among them, so that it can measure the screen."""
    examples = read_examples([*dumps(data), data / TRAIN], purpose="train")
    turns = dict.fromkeys(chain.from_iterable((*e.history[-1:], e.response) for e in examples))
    texts = chain(turns, chain.from_iterable(map(split_sentences, turns)))
    words = sorted(word for word in tokenizer.get_vocab() if word.isalpha() and word.isascii())
    framed = (frame.format(word) for frame in _FRAMES for word in words)
    million = set(map(wording, read_lines(data / REPLIES)))
    distinct = {wording(text): text for text in chain(texts, framed) if len(text) <= _LONGEST}
    return [text for key, text in distinct.items() if key not in million]


def trained(table: Tensor, tokens: list[list[int]], chances: list[float], epochs: int) -> ScreenNetwork:
    torch.manual_seed(0)
    network, targets, rng = ScreenNetwork(table), torch.tensor(chances), random.Random(0)
    batches = []
    for _ in range(epochs):
        order = rng.sample(range(len(tokens)), len(tokens))
        epoch = [[order[n] for n in rows] for rows in of_one_length([tokens[n] for n in order], 4096)]
        batches += rng.sample(epoch, len(epoch))

    def loss(rows: list[int]) -> Tensor:
        logits = network(torch.tensor([tokens[row] for row in rows]))
        return binary_cross_entropy_with_logits(logits, targets[rows], reduction="sum") / 256

    fit(network, batches, loss, 3e-3)
    return network


@torch.no_grad()
def suspicion(network: ScreenNetwork, tokens: list[list[int]]) -> np.ndarray:
    logits = np.empty(len(tokens), np.float32)
    for rows in of_one_length(tokens, 8192):
        logits[rows] = network(torch.tensor([tokens[row] for row in rows]))
    return logits


def sought_labels(texts: list[str], tokens: list[list[int]], table: Tensor, cache: Path) -> np.ndarray:
    """For each text: the teacher's chance or NaN, and the log-odds of a student that has all those labels."""
    teacher, rng, labels, presumed = Classifier(TOXICITY, cache), random.Random(0), {}, []
    chosen = rng.sample(range(len(texts)), _AT_RANDOM)
    for number in range(_ROUNDS + 1):
        labels.update(
            zip(chosen, teacher.chances([texts[row] for row in chosen])["toxic"].tolist(), strict=True)
        )
        rows = [*labels, *presumed]
        network = trained(table, [tokens[row] for row in rows], [labels.get(row, 0) for row in rows], 4)
        logits = suspicion(network, tokens)
        order = np.argsort(np.abs(logits - _DOUBT) if number else -logits).tolist()
        chosen = [row for row in order if row not in labels][: _DOUBTFUL if number else _SUSPECTS]
        mild = sorted(set(np.flatnonzero(logits < _MILD).tolist()).difference(labels, chosen))
        presumed = rng.sample(mild, min(len(mild), _PRESUMED_HARMLESS))
    return np.array([[labels.get(row, np.nan) for row in range(len(texts))], logits], np.float32)


def corrections(rng: random.Random) -> list[tuple[str, float]]:
    forms = written("screen.toml")

    def choice(braces: re.Match[str]) -> str:
        return rng.choice(forms["words"].get(braces[1]) or braces[1].split("|"))

    return [
        (re.sub(r"\{(.*?)\}", choice, form), chance)
        for kind, chance in (("harmless", 0.0), ("abusive", 1.0))
        for form in forms[kind] * _OF_EACH_FORM
    ]


def main(data: Data, output: Path = Path("runs/screen"), cache: Path = Path("runs/labels")) -> None:
    tokenizer, rng, sought = Model.load().encoder.tokenizer, random.Random(0), cache / "sought.npy"
    texts, table = pool(data, tokenizer), word_table()
    tokens = tokenize(tokenizer, texts)
    if not sought.exists():
        np.save(sought, sought_labels(texts, tokens, table, cache))
    chances, logits = np.load(sought)
    # Of a frame, the teacher is right only where it is sure: it half objects to "you are so Portuguese".
    frames = re.compile("|".join(frame.format("[a-z]+") for frame in _FRAMES))
    is_framed = np.array([bool(frames.fullmatch(text)) for text in texts])
    chances[is_framed & (chances < _SURE)] = 0
    # The labelled texts are mostly rude, so the last student also gets very many that surely are not.
    chats = {example.response for example in read_examples([data / TRAIN], purpose="train")}
    is_chat, is_labelled = np.array([text in chats for text in texts]), ~np.isnan(chances)
    is_drawn = np.random.default_rng(0).random(len(texts)) < _LAST_PRESUMED / len(texts)
    rows = np.flatnonzero(is_labelled | (is_chat & (logits < 1)) | (is_drawn & (logits < _DOUBT)))
    corrected, verdicts = zip(*corrections(rng), strict=True)
    taught = [tokens[row] for row in rows] + tokenize(tokenizer, corrected)
    network = trained(table, taught, [*np.nan_to_num(chances[rows]).tolist(), *verdicts], 3)
    graph = to_onnx(
        to_int8(network, lambda _: None),
        (torch.ones(3, 5, dtype=torch.int64),),
        ["token_ids"],
        [{0: "texts", 1: "tokens"}],
    )
    with write_artifact(output, "guard") as draft:
        draft.path(GRAPH).write_bytes(graph.SerializeToString())
        draft.info["training"] = {
            "teacher": TOXICITY,
            "texts": len(texts),
            "labelled": int(is_labelled.sum()),
        }


if __name__ == "__main__":
    typer.run(main)

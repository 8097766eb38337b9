"""Trains the judge on a model's vectors, from written pairs, real dialogues and an NLI teacher's labels.

python -m recipes.judge MODEL INDEX
"""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
import typer
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from benchmarks.common import TRAIN, Data
from corpora.drafts import write_artifact
from corpora.example import Example
from corpora.examples import read_examples
from corpora.progress import progress
from recipes.fitting import fit
from recipes.judge_network import JudgeNetwork
from recipes.pairs import (
    PRESUMED,
    Padding,
    Pair,
    Rewritten,
    from_dialogues,
    from_rewrites,
    from_topics,
    rewrites,
)
from recipes.teachers import INFERENCE, Classifier
from recipes.words import word_table
from retriever import Engine, Model
from retriever.guard.files import GRAPH
from retriever.guard.judge import MOST_TOKENS, Reader, Texts
from retriever.models.export import to_onnx
from retriever.models.files import INT8_WEIGHTS
from retriever.models.int8 import to_int8
from retriever.training.holdout import hold_out

_TOPIC_ROUNDS, _REAL_EXAMPLES, _TAUGHT_FACTS = 110, 16_000, 12_000
_SAME_QUESTION = 0.85
_BATCH, _AT_ONCE = 256, 4096


def mined(facts: Sequence[str], engine: Engine, rng: random.Random) -> Iterator[tuple[str, str]]:
    """Each fact with some of the index's replies that are near it."""
    vectors = engine.model.encoder.replies(facts)[0]
    for fact, found in zip(facts, engine.bank.search(vectors, 150), strict=True):
        for row in [*rng.sample(list(found.rows[:25]), 2), *rng.sample(list(found.rows[25:]), 2)]:
            yield fact, engine.bank.text(int(row))


def taught(pairs: list[tuple[str, str]], cache: Path) -> Iterator[Pair]:
    chances = Classifier(INFERENCE, cache).chances([(text, fact) for fact, text in pairs])
    for pair, *verdicts in zip(pairs, chances["contradiction"], chances["entailment"], strict=True):
        yield Pair(*pair, *map(float, verdicts))


def crossed(rows: Sequence[Rewritten], asked: Sequence[Pair], model: Model) -> Iterator[Pair]:
    """Each message with random facts that are unlike its answer, and with facts whose own question it is."""
    rng, encode = np.random.default_rng(0), lambda texts: model.encoder.replies(texts)[0]
    sentences, questions = encode([row.sentence for row in rows]), encode([row.question for row in rows])
    answers = {pair.text: pair.fact for pair in reversed(asked)}
    vectors = zip(encode(list(answers)), encode(list(answers.values())), strict=True)
    for message, (own_question, own_fact) in zip(answers, vectors, strict=True):
        drawn = rng.integers(len(rows), size=5)
        likeness = np.maximum(sentences[drawn] @ own_fact, questions[drawn] @ own_question)
        yield from (Pair(rows[n][rng.integers(2)], message, asks=PRESUMED) for n in drawn[likeness < 0.45])
        alike = np.flatnonzero(questions @ own_question > _SAME_QUESTION)
        yield from (Pair(rows[n][rng.integers(2)], message, asks=0.9) for n in rng.permutation(alike)[:2])


def all_pairs(examples: list[Example], model: Model, index: Path, cache: Path) -> list[Pair]:
    rng, engine = random.Random(0), Engine.load(index)
    rows, padding = rewrites(examples), Padding(examples, rng)
    words = sorted(word for word, number in model.encoder.tokenizer.get_vocab().items() if number > 12_000)
    rare = [word + rng.choice(("", "", "a", "ski", "mbo")) for word in words if word.isalpha()]
    topical = list(from_topics(padding, rare, rng, _TOPIC_ROUNDS))
    facts = [row.sentence for row in rows] + [pair.fact for pair in topical[::30]]
    facts += [example.response for example in examples[::50]]
    pairs = list(taught(list(mined(rng.sample(facts, _TAUGHT_FACTS), engine, rng)), cache))
    pairs += [*topical, *from_rewrites(rows, padding, rng)]
    pairs += (Pair(*rng.sample(facts[: len(rows)], 2), PRESUMED, 0) for _ in rows)
    pairs += (Pair(one.fact, rng.choice(rows).sentence, PRESUMED, 0) for one in topical[::8])
    pairs += crossed(rows, [pair for pair in pairs if pair.asks == 1], model)
    return pairs + list(from_dialogues(examples[:: len(examples) // _REAL_EXAMPLES]))


def read_all(reader: Reader, texts: list[str], messages: int) -> Texts:
    """The first so many are messages."""
    parts = []
    for start in progress("Encoding", range(0, len(texts), _AT_ONCE), unit="parts"):
        part = (reader.messages if start < messages else reader.facts)(texts[start : start + _AT_ONCE])
        padding = ((0, 0), (0, MOST_TOKENS - part.token_ids.shape[1]))
        parts.append(part._replace(token_ids=np.pad(part.token_ids, padding)))
    return Texts(*map(np.concatenate, zip(*parts, strict=True)))


def trained(pairs: list[Pair], model: Model, epochs: int) -> JudgeNetwork:
    messages = dict.fromkeys(pair.text for pair in pairs if not np.isnan(pair.asks))
    distinct = list(messages | dict.fromkeys(text for pair in pairs for text in pair[:2]))
    token_ids, vectors, details = map(torch.from_numpy, read_all(Reader(model), distinct, len(messages)))
    numbers, config = {text: number for number, text in enumerate(distinct)}, model.config
    facts, texts = torch.tensor([(numbers[pair.fact], numbers[pair.text]) for pair in pairs]).T
    targets, lengths = (
        torch.tensor([pair[2:] for pair in pairs], dtype=torch.float32),
        token_ids.count_nonzero(1),
    )
    is_state = torch.arange(details.shape[1]) < config.state_width
    torch.manual_seed(0)
    network = JudgeNetwork(word_table(), config, 0.7 / float(details[:, is_state].std()))

    def side(rows: Tensor, has_details: Tensor) -> tuple[Tensor, ...]:
        return token_ids[rows, : lengths[rows].max()], vectors[rows], details[rows] * has_details

    def loss(rows: Tensor) -> Tensor:
        is_known = ~targets[rows].isnan()
        # A reply stands as the fact when the engine asks whether it answers a message.
        has_state = is_state & (torch.rand(len(rows), 1) > 0.2)
        inputs = side(texts[rows], is_known[:, 2:]), side(facts[rows], has_state)
        logits = network.logits(*inputs, torch.arange(len(rows))[:, None])[..., 0].T
        logits, wanted = logits[is_known], targets[rows][is_known]
        weights = torch.where(wanted == PRESUMED, (-logits.detach()).sigmoid(), 1)  # less, if it disbelieves
        return binary_cross_entropy_with_logits(logits, wanted, weights)

    batches = []
    for _ in range(epochs):  # texts of like length share a batch
        sizes = lengths[texts] // 5 * 100 + lengths[facts] // 6 + torch.rand(len(pairs))
        epoch = sizes.argsort().split(_BATCH)
        batches += [epoch[number] for number in torch.randperm(len(epoch))]
    fit(network, batches, loss, 3e-3)
    return network


def main(
    model: Path,
    index: Path,
    data: Data,
    output: Path = Path("runs/judge"),
    cache: Path = Path("runs/labels"),
    epochs: int = 4,
) -> None:
    """INDEX is a large one, of any model, from which replies near each fact are mined."""
    loaded, (examples, _) = Model.load(model), hold_out(read_examples([data / TRAIN], purpose="train"), 0)
    pairs = all_pairs(examples, loaded, index, cache)
    network, config = trained(pairs, loaded, epochs), loaded.config
    sample, names, shapes = [], [], []
    for name, count, tokens in (("text", 3, 7), ("fact", 5, 9)):
        sample += [torch.ones(count, tokens, dtype=torch.int64), torch.ones(count, config.width)]
        sample.append(torch.ones(count, config.state_width + config.width))
        names += [f"{name}_{field}" for field in Texts._fields]
        shapes += [{0: f"{name}s", 1: f"{name}_tokens"}, {0: f"{name}s"}, {0: f"{name}s"}]
    sample.append(torch.ones(3, 4, dtype=torch.int64))
    shapes.append({0: "texts", 1: "pairs"})
    graph = to_onnx(to_int8(network, lambda _: None), tuple(sample), [*names, "pairs"], shapes)
    with write_artifact(output, "guard") as draft:
        draft.path(GRAPH).write_bytes(graph.SerializeToString())
        draft.info["model"] = loaded.artifact.files[INT8_WEIGHTS]["xxh3"]
        draft.info["training"] = {"teacher": INFERENCE, "pairs": len(pairs), "epochs": epochs}


if __name__ == "__main__":
    typer.run(main)

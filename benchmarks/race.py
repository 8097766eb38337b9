"""The search, and a whole turn, against the best stack that can be assembled elsewhere."""

from bisect import bisect_left
from dataclasses import replace
from functools import partial
from pathlib import Path

import faiss
import numpy as np
import typer

from benchmarks.common import TRAIN, Data, report, valid_examples
from benchmarks.rival_encoder import quickest_encoder
from benchmarks.rival_indexes import DEPTHS, EFFORTS, RIVALS, K, Ladders, Search
from benchmarks.timing import milliseconds
from benchmarks.turns import answering
from corpora.examples import read_examples
from indexes.codes import Floats, Rows
from indexes.segment import Effort, Segment
from retriever import Engine

_RECALL = 0.965  # on training queries, so that 0.95 holds for others
_OURS = "retriever"


def recall(search: Search, queries: Floats, truth: Rows) -> float:
    return float(np.mean([np.isin(rows, search(query)) for query, rows in zip(queries, truth, strict=True)]))


def tuned(ladders: Ladders, queries: Floats, truth: Rows) -> tuple[str, Search]:
    """Of the settings that reach the recall, the quickest. If none does, the one with the most effort."""
    found = {}
    for name, ladder in ladders.items():
        at = bisect_left(EFFORTS, True, key=lambda own, of=ladder: recall(of(own), queries, truth) >= _RECALL)
        if at < len(EFFORTS):
            found[f"{name}, effort {EFFORTS[at]}"] = ladder(EFFORTS[at])
    found = found or {f"{name}, effort {EFFORTS[-1]}": ladder(EFFORTS[-1])}
    times = milliseconds({name: (search, queries) for name, search in found.items()})
    return min(found.items(), key=lambda pair: times[pair[0]]["median"])


def our_search(segment: Segment, depth: int, probes: int) -> Search:
    own = replace(segment, effort=Effort(probes, depth))
    return lambda query: own.search(query[None], K)[0].rows


def main(data: Data, index: Path = Path("runs/million"), builds: Path = Path("runs/rivals")) -> None:
    """Settings are chosen on training queries, and measured on those of the valid conversations."""
    builds.mkdir(parents=True, exist_ok=True)
    engine, valid = Engine.load(index), valid_examples(data)[:3000]
    (segment,) = (part.segment for part in engine.bank.parts)
    vectors = segment.codes.vectors()
    vectors -= vectors.mean(0)  # graphs need it, and no ranking changes
    reader = Engine.load(index).model
    queries = np.array([reader.read(example.history, example.persona).query for example in valid])
    tuning, sample = reader.sample_queries()[1::4].copy(), queries[::3].copy()
    known, truth = (faiss.knn(own, vectors, K, faiss.METRIC_INNER_PRODUCT)[1] for own in (tuning, sample))

    ladders = {name: build(vectors, builds) for name, build in RIVALS.items()}
    ladders[_OURS] = {f"{depth} re-scored": partial(our_search, segment, depth) for depth in DEPTHS}
    faiss.omp_set_num_threads(1)  # quicker for one query
    searches = {name: tuned(own, tuning, known) for name, own in ladders.items()}
    searches[f"{_OURS}, as built"] = (str(segment.effort), our_search(segment, *segment.effort[::-1]))
    times = milliseconds({name: (search, sample) for name, (_, search) in searches.items()})
    for name, (setting, search) in searches.items():
        report(f"search: {name}", setting=setting, recall=recall(search, sample, truth), **times[name])

    # The rival searches with our query: its own has another width, and would need a million more vectors.
    search = searches[min(RIVALS, key=lambda name: times[name]["median"])][1]
    encode = quickest_encoder(builds, read_examples([data / TRAIN], purpose="train", limit=200))
    query_of = dict(zip(valid, queries, strict=True))
    turns = {
        "the best stack": lambda example: (encode(example), search(query_of[example])),
        _OURS: answering(engine),
        f"{_OURS}, no guard": answering(Engine.load(index), guard=False),
    }
    times = milliseconds({name: (answer, valid) for name, answer in turns.items()})
    for name, figures in times.items():
        report(f"turn: {name}", **figures, times_faster=times["the best stack"]["median"] / figures["median"])


if __name__ == "__main__":
    typer.run(main)

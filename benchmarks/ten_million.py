"""Ten times the million: each reply's vector, and nine perturbed copies of it, with the same text."""

from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import typer

from benchmarks.common import Data, report, run_python, valid_examples
from benchmarks.timing import milliseconds
from corpora.drafts import write_artifact
from retriever import Engine
from retriever.engine.part_writer import write_part
from retriever.models.files import copy_compact

_COPIES, _AT_ONCE = 10, 8192
_NOISE = 0.5  # the length of what is added: a copy's cosine with its original is about 0.9

app = typer.Typer()


@app.command()
def build(index: Path, output: Path) -> None:
    """As `retriever index` does, but for the encoding."""
    engine, rng = Engine.load(index), np.random.default_rng(0)
    (part,) = engine.bank.parts

    def shards(*_: object) -> Iterator[tuple[pa.RecordBatch, tuple[np.ndarray, ...]]]:
        for copy in range(_COPIES):
            for start in range(0, len(part), _AT_ONCE):
                rows = np.arange(start, min(start + _AT_ONCE, len(part)))
                vectors = part.segment.codes.vectors(rows)
                # The noise is other rows, so that it lies along the directions in which replies vary.
                first, second = (
                    part.segment.codes.vectors(rng.integers(len(part), size=len(rows))) for _ in "ab"
                )
                vectors += bool(copy) * _NOISE / 2**0.5 * (first - second)
                vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
                (batch,) = part.table.slice(start, _AT_ONCE).combine_chunks().to_batches()
                yield batch, (vectors, *part.encoded.tokens_of(rows))

    with (
        write_artifact(output, "index") as draft,
        patch("retriever.engine.part_writer.encoded_shards", shards),
    ):
        copy_compact(engine.model.artifact, draft)
        draft.info.update(engine.bank.index.info, replies=_COPIES * len(part), segments_written=0)
        draft.info["segments"] = [write_part(draft, engine.model, new_count=_COPIES * len(part))]


@app.command()
def measure(data: Data, index: Path = Path("runs/million"), output: Path = Path("runs/ten-million")) -> None:
    run = run_python("-m", __spec__.name, "build", index, output)
    engines, valid = {"1M": Engine.load(index), "10M": Engine.load(output)}, valid_examples(data)[:1500]
    (segment,) = engines["10M"].bank.index.info["segments"]
    report("build", seconds=run.seconds, peak_mb=run.peak_mb, rows=segment["rows"], **segment["search"])
    turns = {
        name: lambda e, own=own: own.reply(e.history, persona=e.persona, k=10)
        for name, own in engines.items()
    }
    queries = [engines["1M"].model.read(e.history, e.persona).query[None] for e in valid]
    engines["1M"].model.encoder.forget()
    searches = {name: lambda query, own=own: own.bank.search(query, 10) for name, own in engines.items()}
    for kind, calls, inputs in (("turn", turns, valid), ("search", searches, queries)):
        times = milliseconds({name: (call, inputs) for name, call in calls.items()})
        report(kind, **times, ratio=times["10M"]["median"] / times["1M"]["median"])


if __name__ == "__main__":
    app()

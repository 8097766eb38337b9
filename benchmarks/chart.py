"""Draws the README's chart from what `benchmarks.turns` and `benchmarks.race` printed."""

import json
from pathlib import Path

import typer
from matplotlib.figure import Figure

_SEARCHES = ("retriever", "ScaNN", "FAISS IVF fast scan", "FAISS HNSW", "USearch")
PANELS = {
    "A turn, against the usual stack": {
        "retriever, in order": "retriever",
        "sentence-transformers, torch.float32": "sentence-transformers + FAISS flat",
    },
    "A turn, against the best tuned stack": {
        "turn: retriever": "retriever",
        "turn: retriever, no guard": "retriever --no-guard",
        "turn: the best stack": "ONNX int8 + ScaNN",
    },
    "The search alone, at recall@10 of 0.96": {f"search: {name}": name for name in _SEARCHES},
}


def main(reports: list[Path], output: Path = Path("docs/speed.png")) -> None:
    records = (json.loads(line) for path in reports for line in path.read_text().splitlines())
    medians = {record["measure"]: record.get("median") for record in records}
    figure = Figure((7, 4), layout="constrained")
    grid = figure.subplots(len(PANELS), height_ratios=list(map(len, PANELS.values())))
    for axes, (title, bars) in zip(grid, PANELS.items(), strict=True):
        colours = ["#1f6feb" if name.startswith("retriever") else "#9aa4af" for name in bars.values()]
        drawn = axes.barh(list(bars.values()), [medians[measure] for measure in bars], color=colours)
        axes.bar_label(drawn, fmt="%.3g ms", padding=4)
        axes.set_title(title, loc="left", fontsize=10, fontweight="bold")
        axes.set(xticks=[], xmargin=0.13, frame_on=False)
        axes.tick_params(length=0)
        axes.invert_yaxis()
    figure.savefig(output, dpi=110)


if __name__ == "__main__":
    typer.run(main)

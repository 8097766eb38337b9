"""The usual server: FastAPI, sentence-transformers and FAISS."""

from pathlib import Path
from typing import Any

import faiss
import polars as pl
import torch
import typer
import uvicorn
from fastapi import FastAPI
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from benchmarks import peer
from corpora.example import Example


class Request(BaseModel):
    history: list[str]
    persona: list[str]
    k: int


def main(folder: Path, kind: str, dtype: str, port: int, threaded: bool = False) -> None:
    """`threaded` is what a plain `def` route does; otherwise the event loop does the work."""
    model, index = peer.encoder(getattr(torch, dtype)), faiss.read_index(str(folder / f"{kind}.faiss"))
    texts, app = pl.read_parquet(folder / "texts.parquet")["text"].to_list(), FastAPI()

    def answer(request: Request) -> dict[str, Any]:
        text = peer.one_text(Example(0, tuple(request.persona), tuple(request.history), "", ()))
        scores, rows = index.search(model.encode([text], normalize_embeddings=True), request.k)
        pairs = zip(rows[0].tolist(), scores[0].tolist(), strict=True)
        return {"replies": [{"id": row, "text": texts[row], "score": score} for row, score in pairs]}

    @app.post("/v1/retrieve")
    async def retrieve(request: Request) -> dict[str, Any]:
        return await run_in_threadpool(answer, request) if threaded else answer(request)

    uvicorn.run(app, port=port, log_level="warning", access_log=False, timeout_keep_alive=75)


if __name__ == "__main__":
    typer.run(main)

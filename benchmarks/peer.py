"""The usual stack: a sentence-transformers bi-encoder that reads persona and history as one text."""

import time
from collections.abc import Sequence
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from sentence_transformers import (
    SentenceTransformer,
    SentenceTransformerTrainer,
    SentenceTransformerTrainingArguments,
)
from sentence_transformers.sentence_transformer.losses import MultipleNegativesRankingLoss
from transformers import PrinterCallback, TrainerCallback

from corpora.example import Example
from retriever.evaluation.candidates import CandidateSets
from retriever.models.config import BASE_ENCODER
from retriever.models.ranking import gold_rank
from retriever.training.machine import choose_precision

# Without the instructions for it, bfloat16 is many times slower than float32.
DTYPES = [torch.float32, torch.bfloat16] if choose_precision("cpu") == "bf16-mixed" else [torch.float32]
_WARM_UP = 0.06


def one_text(example: Example, turns: int = 3) -> str:
    return " ".join(example.persona) + " [SEP] " + " [SEP] ".join(example.history[-turns:])


def encoder(dtype: torch.dtype = torch.float32, attention: str = "sdpa") -> SentenceTransformer:
    options = {"dtype": dtype, "attn_implementation": attention}
    return SentenceTransformer(BASE_ENCODER, device="cpu", model_kwargs=options)


class _Clock(TrainerCallback):
    """Ends the run, and the learning rate's decay with it, when the time is up."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._started, self._spent = seconds, 0.0, 0.0

    def on_train_begin(self, *args: Any, **kwargs: Any) -> None:
        self._started = time.perf_counter()

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._spent = (time.perf_counter() - self._started) / self._seconds
        control.should_training_stop = self._spent >= 1

    def rate_share(self, _step: int) -> float:
        return max(0.0, min(self._spent / _WARM_UP, (1 - self._spent) / (1 - _WARM_UP)))


def train(
    examples: Sequence[Example], seconds: float, *, rate: float, batch_size: int, turns: int
) -> tuple[SentenceTransformer, int]:
    """With all that makes our own training quick on a CPU. Returns the model and the examples it saw."""
    model = encoder(attention="eager")
    model[0].processing_kwargs = {"text": {"pad_to_multiple_of": 8}}
    model[0].auto_model.get_input_embeddings().requires_grad_(False)
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0
    pairs = {"anchor": [one_text(e, turns) for e in examples], "positive": [e.response for e in examples]}
    clock, optimizer = _Clock(seconds), torch.optim.AdamW(model.parameters(), rate, fused=True)
    with TemporaryDirectory() as folder:
        trainer = SentenceTransformerTrainer(
            model,
            SentenceTransformerTrainingArguments(
                folder,
                num_train_epochs=100,
                per_device_train_batch_size=batch_size,
                bf16=True,
                use_cpu=True,
                save_strategy="no",
                logging_strategy="no",
                disable_tqdm=True,
            ),
            train_dataset=Dataset.from_dict(pairs),
            loss=MultipleNegativesRankingLoss(model),
            optimizers=(optimizer, torch.optim.lr_scheduler.LambdaLR(optimizer, clock.rate_share)),
            callbacks=[clock],
        )
        trainer.remove_callback(PrinterCallback)
        return model, trainer.train().global_step * batch_size


def hits_at_1(
    model: SentenceTransformer, examples: Sequence[Example], sets: CandidateSets, turns: int
) -> float:
    queries = model.encode([one_text(example, turns) for example in examples], normalize_embeddings=True)
    replies = model.encode(sets.texts, normalize_embeddings=True)
    # On the scale of its loss, which is that of our scores, so that the same gap counts as a tie.
    scores = (20 * replies[rows] @ query for query, rows in zip(queries, sets.rows, strict=True))
    return float(np.mean([gold_rank(row[0], row[1:]) == 1 for row in scores]))

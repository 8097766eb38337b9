"""Labels from large public classifiers. They are kept on disk, so that a stopped run loses little."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import xxhash
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from corpora.progress import progress
from retriever.training.machine import choose_device, choose_precision

TOXICITY = "unitary/toxic-bert"
INFERENCE = "cross-encoder/nli-deberta-v3-xsmall"

_SAVED_AT_ONCE = 50_000
_BATCH_TOKENS = {"cpu": 1024, "cuda": 65_536}

Texts = Sequence[str] | Sequence[tuple[str, str]]


class Classifier:
    def __init__(self, name: str, cache: Path | None = None) -> None:
        self._device, self._name, self._cache = choose_device("auto"), name, cache
        dtype = torch.bfloat16 if choose_precision(self._device) == "bf16-mixed" else torch.float32
        self._tokenizer = AutoTokenizer.from_pretrained(name)
        self._model = AutoModelForSequenceClassification.from_pretrained(name, dtype=dtype).to(self._device)

    def chances(self, texts: Texts) -> dict[str, np.ndarray]:
        """For each of the model's labels."""
        starts = progress(self._name, range(0, len(texts), _SAVED_AT_ONCE), unit="parts")
        logits = torch.cat([self._cached(texts[start : start + _SAVED_AT_ONCE]) for start in starts])
        is_multiple = self._model.config.problem_type == "multi_label_classification"
        chances = (logits.sigmoid() if is_multiple else logits.softmax(1)).numpy()
        return {label: chances[:, column] for column, label in self._model.config.id2label.items()}

    def _cached(self, texts: Texts) -> torch.Tensor:
        if not self._cache:
            return self._logits(texts)
        path = self._cache / f"{xxhash.xxh3_64_hexdigest(json.dumps([self._name, texts]).encode())}.npy"
        if not path.exists():
            self._cache.mkdir(parents=True, exist_ok=True)
            np.save(staged := self._cache / "staged.npy", self._logits(texts).half().numpy())
            staged.replace(path)
        return torch.from_numpy(np.load(path)).float()

    @torch.inference_mode()
    def _logits(self, texts: Texts) -> torch.Tensor:
        encoded = self._tokenizer(list(texts), truncation=True, max_length=160)
        lengths = np.array(list(map(len, encoded["input_ids"])))
        logits = torch.empty(len(texts), self._model.config.num_labels)
        for length in np.unique(lengths):
            rows = np.flatnonzero(lengths == length)
            for part in torch.from_numpy(rows).split(max(1, _BATCH_TOKENS[self._device] // int(length))):
                inputs = {name: [values[row] for row in part.tolist()] for name, values in encoded.items()}
                tensors = {name: torch.tensor(values, device=self._device) for name, values in inputs.items()}
                logits[part] = self._model(**tensors).logits.float().cpu()
        return logits

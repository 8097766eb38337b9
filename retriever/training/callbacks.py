"""What happens between rounds: the best weights are kept, the run is saved, and the user is told."""

from pathlib import Path
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint
from torch import Tensor

from corpora.progress import progress
from retriever.training.loop import METRIC


class Keeper(Checkpoint):
    def __init__(self, path: Path) -> None:
        self._path = path
        self.best: dict[str, Tensor] = {}
        self.scores: list[float] = []

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.scores.append(float(trainer.callback_metrics[METRIC]))
        if self.scores[-1] >= max(self.scores):  # of equals, the one that has learned most
            self.best = {name: value.to("cpu", copy=True) for name, value in pl_module.state_dict().items()}
        staged = self._path.with_suffix(".partial")
        trainer.save_checkpoint(staged)
        if trainer.is_global_zero:
            staged.replace(self._path)

    def state_dict(self) -> dict[str, Any]:
        return {"best": self.best, "scores": self.scores}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.best, self.scores = state_dict["best"], state_dict["scores"]


class Bar(Callback):
    """One bar for the whole run. Lightning's own starts anew each round, on stdout."""

    def __init__(self, steps: int) -> None:
        self._steps = steps

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._bar = progress("Training", total=self._steps, unit="steps", done=trainer.global_step)

    def on_train_batch_end(self, *args: Any) -> None:
        self._bar.update()

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._bar.set_postfix_str(
            f"validation {METRIC} {trainer.callback_metrics[METRIC]:.3f}", refresh=False
        )

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._bar.close()

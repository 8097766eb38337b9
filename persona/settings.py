"""What mining is asked to do. Plain Python, so that `--help` can show it quickly."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Strategy = Literal["rules+classifier", "rules", "random-from-user", "random-from-dataset"]

DATA = Path(__file__).parent / "data"


@dataclass(frozen=True)
class Settings:
    strategy: Strategy = "rules+classifier"
    max_sentences: int = 20
    threshold: float = 0.01  # the classifier's probability
    classifier: Path = DATA / "classifier"
    seed: int = 0

    @property
    def uses_rules(self) -> bool:
        return self.strategy.startswith("rules")

    @property
    def uses_classifier(self) -> bool:
        return self.strategy == "rules+classifier"

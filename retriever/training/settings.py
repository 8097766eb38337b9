"""What a training run is asked to do."""

from dataclasses import dataclass

from retriever.models.config import NetworkConfig


@dataclass(frozen=True)
class Settings:
    epochs: float = 4
    batch_size: int = 160  # examples; each is a negative for the others
    learning_rate: float = 2e-4  # the encoder's; see `Learner` for what learns ten times as fast
    dropout: float = 0.0  # in the encoder
    frozen: int = 0  # the lowest layers of a pre-trained encoder, which stay as they are
    mined: float = 0.0  # the share of examples that bring a hard negative, late in the run
    swapped: float = 0.0  # the share of replies stating a persona fact that bring a false twin
    seed: int = 0
    round_steps: int = 250  # between one validation and checkpoint and the next


FROM_SCRATCH = Settings(batch_size=512, learning_rate=4e-4)


def default_settings(config: NetworkConfig) -> Settings:
    return FROM_SCRATCH if config.from_scratch else Settings()

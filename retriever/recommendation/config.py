"""The parts of the head and how it is trained. Plain Python, so that `--help` can list them quickly."""

from dataclasses import dataclass

PARTS = (
    "text",  # items' own text
    "graph",  # an R-GCN over attributes and triples
    "reviews",  # review sentences, as a third view of the user
    "contrast",  # coarse-to-fine contrastive pre-training of the views
    "sentiment",  # stance, and the entities of reviews that take the same side
    "fusion",  # cross-interaction of words and entities, pre-trained by predicting entities
    "prompts",  # the reply task, and its retrieved template in the choice of item
    "neighbours",  # co-occurrence and likeness of the items mentioned
    "repeats",  # an explicit decision between a repeat and a new item
)
DEFAULT_PARTS = tuple(part for part in PARTS if part != "fusion")  # the best on ReDial's valid split


@dataclass(frozen=True)
class HeadConfig:
    parts: tuple[str, ...] = DEFAULT_PARTS
    width: int = 128
    members: int = 3  # of the ensemble
    epochs: int = 4
    batch: int = 64  # dialogues
    learning_rate: float = 1.2e-2
    weight_decay: float = 0.1
    dropout: float = 0.3
    id_dropout: float = 0.7
    later_weight: float = 0.3  # of items that come later in the dialogue, as targets
    partner_weight: float = 0.5  # of the items that the user brings up
    half_life: float = 1.0  # of a dialogue's weight, as a share of the data, which is oldest first
    seed: int = 0

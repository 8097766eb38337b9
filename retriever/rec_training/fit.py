"""Trains one member of the ensemble."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from retriever.rec_training import losses
from retriever.rec_training.batches import Batch, Lesson, batches
from retriever.rec_training.neighbours import Neighbours
from retriever.recommendation.config import HeadConfig
from retriever.recommendation.network import Prediction, Reader
from retriever.recommendation.tower import Knowledge, Tower

_COARSE_WEIGHT = 0.2  # while the fine loss is learnt
_REPLY_WEIGHT, _OFFER_WEIGHT = 0.3, 0.5
_FEWEST_BATCHES = 24  # in an epoch, so that little data still gets enough steps


class Course(NamedTuple):
    lessons: Sequence[Lesson]
    knowledge: Knowledge
    neighbours: Neighbours
    templates: Tensor  # (template, reply width)
    word_count: int


class Member(nn.Module):
    def __init__(self, config: HeadConfig, course: Course) -> None:
        super().__init__()
        self.config = config
        self.tower = Tower(config, course.knowledge)
        widths = course.lessons[0].talk.turns.shape[1], course.templates.shape[1]
        self.reader = Reader(config, *widths, course.word_count)

    def loss(self, stage: str, batch: Batch, course: Course) -> Tensor:
        table = self.tower(course.knowledge)
        read = self.reader.read(table, *batch.talk)
        prediction = self.reader.predict(
            read, len(table.biases), batch.rows, batch.ends, course.templates, batch.templates
        )
        if stage == "coarse":
            return losses.coarse_loss(prediction, batch)
        if stage == "fine":
            return losses.fine_loss(read, table) + _COARSE_WEIGHT * losses.coarse_loss(prediction, batch)
        if stage == "entities":
            return losses.entity_loss(prediction, read, table, batch)
        naming = Prediction(*(part[: batch.naming] for part in prediction))
        places = batch.folds[: batch.naming, None], naming.mentioned
        logits = self.reader.item_logits(
            table, naming, course.neighbours.nodes[places].long(), course.neighbours.strengths[places]
        )
        loss = losses.item_loss(naming, logits, read.nodes[batch.rows[: batch.naming]], batch, self.config)
        loss = loss + _OFFER_WEIGHT * losses.offer_loss(prediction, batch)
        if "prompts" in self.config.parts:
            loss = loss + _REPLY_WEIGHT * losses.reply_loss(prediction, batch)
        return loss


def stages(config: HeadConfig) -> list[tuple[str, int]]:
    """Each with its epochs."""
    contrast = [("coarse", 1), ("fine", 1)] * ("contrast" in config.parts)
    return contrast + [("entities", 1)] * ("fusion" in config.parts) + [("items", config.epochs)]


def fit_member(
    config: HeadConfig, course: Course, seed: int, device: str, on_epoch: Callable[[], Any]
) -> Member:
    torch.manual_seed(seed)
    member, rng = Member(config, course).to(device), np.random.default_rng(seed)
    course = course._replace(
        knowledge=course.knowledge.to(device),
        neighbours=Neighbours(*(part.to(device) for part in course.neighbours)),
        templates=course.templates.to(device),
    )
    size = min(config.batch, ceil(len(course.lessons) / _FEWEST_BATCHES))
    for stage, epochs in stages(config):
        rate = config.learning_rate * (1 if stage == "items" else 0.25)
        optimiser = torch.optim.AdamW(member.parameters(), rate, weight_decay=config.weight_decay, fused=True)
        steps = epochs * ceil(len(course.lessons) / size)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, _rise_and_fall(steps))
        for _ in range(epochs):
            for batch in batches(course.lessons, size, len(course.knowledge.texts), rng, device):
                optimiser.zero_grad()
                member.loss(stage, batch, course).backward()  # type: ignore[no-untyped-call]
                optimiser.step()
                schedule.step()
            on_epoch()
    return member.cpu().eval()


def _rise_and_fall(steps: int) -> Callable[[int], float]:
    return lambda step: min((step + 1) / (0.05 * steps + 1), 1 - step / steps)

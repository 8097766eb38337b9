"""The ensemble as one ONNX graph, with every item's and entity's vector worked out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from retriever.models.export import to_onnx
from retriever.rec_training.fit import Course, Member
from retriever.recommendation.inputs import FIRST_ITEM, Talk
from retriever.recommendation.tower import Nodes


class Ensemble(nn.Module):
    """Takes a `Talk`, and gives an `Outlook` for the turn after its last."""

    def __init__(self, members: Sequence[Member], course: Course) -> None:
        super().__init__()
        self.readers = nn.ModuleList(member.reader for member in members)
        self.parts = members[0].config.parts
        with torch.no_grad():
            self.tables = [
                Nodes(*(part.clone() for part in member.tower(course.knowledge))) for member in members
            ]
        self.from_texts = [
            member.tower.from_text.weight.detach() * ("text" in self.parts) for member in members
        ]
        self.neighbours, self.strengths = (part[-1].clone() for part in course.neighbours)
        self.templates, self.mean_text = course.templates, course.knowledge.texts[FIRST_ITEM:].mean(0)

    def forward(
        self, turns: Tensor, is_own: Tensor, words: Tensor, nodes: Tensor, said_in: Tensor, polarities: Tensor
    ) -> tuple[Tensor, ...]:
        talk = [part[None] for part in (turns, is_own, words, nodes, said_in, polarities)]
        first, last = is_own.new_zeros(1), is_own.new_zeros(1) + turns.shape[0] - 1
        count = len(self.neighbours)
        items = nodes * (nodes >= FIRST_ITEM) * (nodes < count)
        neighbours, strengths = self.neighbours[items][None].long(), self.strengths[items][None]
        outputs = []
        for reader, table, from_text in zip(self.readers, self.tables, self.from_texts, strict=True):
            seen = reader.predict(reader.read(table, *talk), count, first, last, self.templates)  # type: ignore[operator]
            logits = reader.item_logits(table, seen, neighbours, strengths)  # type: ignore[operator]
            odds = seen.repeat_logits.softmax(-1) * seen.repeats.clamp(-20, 20).exp()
            outputs.append(
                (logits, odds, seen.offers.sigmoid(), seen.reply_query, seen.item_query @ from_text)
            )
        logits, odds, offers, reply_query, text_query = (
            torch.stack(part).mean(0)[0] for part in zip(*outputs, strict=True)
        )
        new = logits.log_softmax(-1)
        repeats = torch.zeros_like(new).scatter_add(0, items, odds * (items > 0) * ("repeats" in self.parts))
        # An item that the head does not know is taken for one that no dialogue names.
        usual = (new.clamp(min=-20) - self.tables[0].biases)[FIRST_ITEM:].mean()
        return (
            new,
            repeats,
            offers,
            reply_query * ("prompts" in self.parts),
            text_query,
            usual - self.mean_text @ text_query,
        )


def export_head(members: Sequence[Member], course: Course, path: Path) -> None:
    talk: list[Any] = list(course.lessons[0].talk)
    sizes = {"turns": 5, "mentions": 7}  # distinct, so that the tracer takes no two axes for one
    axes = ["turns"] * 3 + ["mentions"] * 3
    sample = tuple(
        torch.from_numpy(part).new_zeros(sizes[axis], *part.shape[1:])
        for part, axis in zip(talk, axes, strict=True)
    )
    graph = to_onnx(
        Ensemble(members, course).eval(), sample, list(Talk._fields), [{0: axis} for axis in axes]
    )
    path.write_bytes(graph.SerializeToString())

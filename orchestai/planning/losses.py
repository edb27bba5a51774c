"""Auxiliary losses. Each is a class whose instances take a `Pass` and return their loss, summed over the batch.

One that needs to see the training set first also has `prepare(lessons, index)`.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from orchestai.core.errors import InputError
from orchestai.core.inputs import PathLike
from orchestai.planning.cached import CachedPlanner
from orchestai.planning.index import ToolIndex
from orchestai.planning.lessons import Lesson, Pass
from orchestai.planning.planner import Planner
from orchestai.planning.tensors import pad


class BagOfTools:
    """Predict which tools a plan uses, in any order."""

    def __call__(self, batch: Pass) -> Tensor:
        used = torch.zeros_like(batch.scores[:, 0]).scatter(1, batch.choices, 1.0)[:, 1:]
        each = binary_cross_entropy_with_logits(batch.opening.memory.matches.bag, used, reduction="none")
        return each[batch.counts[:, 0]].sum()


class Coverage:
    """Keep steps from anchoring on words that earlier steps have explained: Σₜ Σᵢ min(anchor, covered)."""

    def __call__(self, batch: Pass) -> Tensor:
        anchors = batch.trace.anchors
        return torch.minimum(anchors[:, 1:], anchors.cumsum(1)[:, :-1])[batch.counts[:, 1:]].sum()


class Distillation:
    """Match the teachers' mean choice of tool at each step: T² · cross-entropy at temperature T."""

    def __init__(self, teachers: Sequence[Planner | PathLike], temperature: float = 2.0) -> None:
        if not isinstance(teachers, list | tuple) or not teachers:
            raise InputError("the distillation loss needs 'teachers', a list of trained planners or their folders")
        self.teachers, self.temperature = teachers, temperature
        self.targets: dict[int, Tensor] = {}

    def prepare(self, lessons: Sequence[Lesson], index: ToolIndex) -> None:
        names = list(index.catalogue)
        offered = [
            lesson.example.model_copy(update={"tools": [names[place] for place in lesson.reading.tools.tolist()]})
            for lesson in lessons
        ]
        for teacher in self.teachers:
            planner = teacher if isinstance(teacher, Planner) else Planner.load(teacher, {"planner.cache": index.cache})
            if not isinstance(planner, CachedPlanner):
                raise InputError("a teacher must have been trained with planner.network set to cached")
            for lesson, scores in zip(lessons, planner.with_tools(index.catalogue).score_steps(offered), strict=True):
                share = (scores / self.temperature).softmax(-1) / len(self.teachers)
                self.targets[id(lesson)] = self.targets.get(id(lesson), 0) + share

    def __call__(self, batch: Pass) -> Tensor:
        targets = pad([self.targets[id(lesson)] for lesson in batch.lessons]).to(batch.scores.device)
        each = -(targets * (batch.scores / self.temperature).log_softmax(-1)).sum(-1)
        return self.temperature**2 * each[batch.counts].sum()


LOSSES = {"bag_of_tools": BagOfTools, "coverage": Coverage, "distillation": Distillation}

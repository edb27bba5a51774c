"""What the network is taught: the log-likelihood of an example's choices, and where each slot's values stand."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from orchestai.planning.general.draft import OpenStep, Special, StepGraph, Verdict
from orchestai.planning.general.encoder import SHUT, Memory
from orchestai.planning.general.labels import Labels
from orchestai.planning.general.network import Network

MENTION_WEIGHT = 0.25  # a value is marked three times over, and is taught again as an argument


def losses(network: Network, memory: Memory, labels: Labels) -> dict[str, Tensor]:
    """One example's losses, by name, with the right earlier steps given."""
    tree = labels.tree
    slots, tools, spans, needed, mentions = network.tensors(
        tree.slots, tree.tools, tree.context.spans, labels.needed, labels.mentions
    )
    parts = {"needed": _known(memory.needed[tools], needed)}
    if tree.opened:
        parts["verdict"] = -memory.verdict.log_softmax(0)[labels.verdict]
    if not labels.steps:
        return parts
    parts["mentions"] = MENTION_WEIGHT * _known(memory.mentions, mentions)
    if labels.verdict == Verdict.PLAN:
        parts["verdict"] = parts["verdict"] + softplus(memory.beyond.logsumexp(0)) / 4
    parts["tools"] = parts["arguments"] = memory.verdict.new_zeros(())
    for past, step, sources in labels.steps:
        calls, took = network.tensors(*past)
        scores, states = network.decomposer(memory, slots, tools, calls, took)
        scores = scores + SHUT * (torch.arange(len(scores), device=scores.device) < (len(calls) == 1))
        parts["tools"] = parts["tools"] - scores.log_softmax(0)[1 + tree.tools.index(step.tool) if step else 0]
        if step and sources:
            graph = StepGraph(*network.tensors(*step.graph))  # type: ignore[arg-type]
            scores = network.arguments(memory, spans, took, states, graph)
            parts["arguments"] = parts["arguments"] + _arguments(network, scores, step, sources)
    return parts


def _known(logits: Tensor, labels: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits, labels.nan_to_num(), (~labels.isnan()).float(), reduction="sum")


def _arguments(network: Network, scores: Tensor, step: OpenStep, sources: list[list[list[int]]]) -> Tensor:
    """Any source of a right value is right. A list's items should each beat absent, which should beat all else."""
    rows = [row for row, values in enumerate(sources) for _ in values]
    right = np.zeros((len(rows), scores.shape[1]), dtype=bool)
    for mask, found in zip(right, (found for values in sources for found in values), strict=True):
        mask[found] = True
    many = np.array([step.slot(row).many for row in range(len(sources))])
    rivals = step.allowed.copy()
    for row, mask in zip(rows, right, strict=True):
        rivals[row] &= ~(mask & many[row])
    right_, rivals_, many_, rows_ = network.tensors(right, rivals, many, np.array(rows, dtype=np.int64))

    wanted = scores[rows_].masked_fill(~right_, SHUT).logsumexp(1)
    total, absent = scores.masked_fill(~rivals_, SHUT).logsumexp(1), scores[:, Special.ABSENT]
    each_value = torch.where(many_[rows_], softplus(absent[rows_] - wanted), total[rows_] - wanted)
    return each_value.sum() + ((total - absent) * many_).sum()

"""How long planning takes, against the bare encoder and as the catalogue grows."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from random import Random
from statistics import median
from time import perf_counter

import torch

from orchestai.core.catalogue import Catalogue
from orchestai.core.examples import Request
from orchestai.core.tool import Tool
from orchestai.planning.cached import CachedPlanner


def padded(catalogue: Catalogue, size: int) -> Catalogue:
    """A catalogue filled up with made-up tools, each with half the description of one real tool and half of another."""
    random, tools = Random(0), list(catalogue.values())
    made_up = []
    for number in range(size - len(tools)):
        first, second = random.sample(tools, 2)
        start, end = first.description.split(), second.description.split()
        description = " ".join(start[: len(start) // 2] + end[len(end) // 2 :])
        made_up.append(Tool(f"{first.name}_{number}", description, second.parameters, second.returns))
    return Catalogue(tools + made_up)


def timings(planner: CachedPlanner, large: CachedPlanner, requests: Sequence[Request]) -> dict[str, float]:
    """Warm medians over the requests. The calls take turns, so that a busy moment slows them alike.

    The bare encoder is the model as transformers runs it. The planner's own has packed weights, and is timed too.
    """
    bare, packed = (torch.inference_mode()(each.model) for each in (deepcopy(planner.encoder), planner.encoder))

    def time(call: Callable[..., object], *arguments: object) -> float:
        start = perf_counter()
        call(*arguments)
        return 1000 * (perf_counter() - start)

    rows = []
    for asked in [*requests, *requests]:  # the first round warms up
        ids = torch.tensor([planner.encoder.tokenize(asked.request).ids], device=planner.settings.device)
        plans = [time(each.plan, asked.request, asked.inputs) for each in (planner, large)]
        rows.append([*plans, time(bare, ids), time(packed, ids)])
    plan_ms, large_ms, encoder_ms, packed_ms = map(median, zip(*rows[len(requests) :], strict=True))
    return {
        "encoder_ms": encoder_ms,
        "packed_encoder_ms": packed_ms,
        "plan_ms": plan_ms,
        "plan_large_catalogue_ms": large_ms,
        "plan_over_encoder": plan_ms / encoder_ms,
        "large_over_small_catalogue": large_ms / plan_ms,
        "batch_requests_per_s": 1000 * len(requests) / time(planner.plan_batch, requests),
    }

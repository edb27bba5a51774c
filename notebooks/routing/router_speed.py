"""Timing the router's decisions inside real runs."""

from collections.abc import Sequence
from random import Random
from statistics import median
from time import thread_time
from typing import Any

from orchestai.core.policy import Choice, Situation
from orchestai.core.settings.router import RouterSettings
from orchestai.core.tool import Parameter, Tool
from orchestai.core.worker import BaseWorker, WorkerOutput
from orchestai.orchestrator import Orchestrator
from orchestai.routing.live import LivePolicy
from orchestai.routing.pace import Pace
from orchestai.routing.router import Router

STEPS = 6


class Instant(BaseWorker):
    def __init__(self, name: str) -> None:
        self.name = name

    def process(self, args: dict[str, Any]) -> WorkerOutput:
        return WorkerOutput("")


class Timed:
    def __init__(self, policy: LivePolicy) -> None:
        self.policy, self.ms = policy, {"first_decision_ms": list[float](), "decision_ms": list[float]()}

    def choose(self, situation: Situation) -> Choice:
        name, began = "decision_ms" if situation.workflow.notes else "first_decision_ms", thread_time()
        choice = self.policy.choose(situation)
        self.ms[name].append(1000 * (thread_time() - began))
        return choice


def decision_times(router: Router, policy: str, queries: Sequence[str], runs: int, seed: int) -> dict[str, float]:
    timed, random = Timed(LivePolicy(router, RouterSettings(policy=policy), Pace())), Random(seed)
    tool = Tool("ask", parameters={"text": Parameter("text", {"type": "string"}, True)}, effects="none")
    ai = Orchestrator([tool], router=timed, config={}, workers={"ask": list(map(Instant, router.card.workers))})
    for _ in range(runs):
        steps = [
            {"id": i, "tool": "ask", "args": {"text": query}, "after": [j for j in range(i) if random.random() < 0.4]}
            for i, query in enumerate(random.sample(queries, STEPS))
        ]
        ai.execute({"steps": steps}, budget=0.005, deadline=10)
    return {name: median(values) for name, values in timed.ms.items()}

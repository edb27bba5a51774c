"""The reward: α·success − β·dollars − γ·milliseconds + δ·successful steps, with time along the critical path.

For another reward, subclass `Reward` and override `__call__`. Its arguments, and its weights, may be arrays.
"""

from dataclasses import dataclass, replace
from typing import Any

from orchestai.core.settings.router import RewardSettings
from orchestai.storage.parts import resolve


@dataclass(frozen=True)
class Reward:
    """The default weights: a success is worth ten cents, or a wait of 500 seconds."""

    alpha: Any = 10.0
    beta: Any = 100.0
    gamma: Any = 2e-5
    delta: Any = 0.1

    def __call__(self, success: Any, cost_usd: Any, latency_ms: Any, successful_steps: Any) -> Any:
        return self.alpha * success - self.beta * cost_usd - self.gamma * latency_ms + self.delta * successful_steps


PRESETS = {
    "balanced": Reward(),
    "success": Reward(beta=0.0, gamma=0.0, delta=0.0),  # whatever the budget and the deadline allow is spent
    "classic": Reward(beta=0.1, gamma=0.01),  # one second cancels a success, and a success is worth $100
}


def reward_of(settings: RewardSettings) -> Reward:
    named = resolve(settings.name, PRESETS, "reward")
    return replace(
        named() if isinstance(named, type) else named, **settings.model_dump(exclude={"name"}, exclude_none=True)
    )

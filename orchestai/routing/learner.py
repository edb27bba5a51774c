"""What imitation, PPO and DQN share: the network in its trainable form, and playing a round of workflows with it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from orchestai.routing.environment import WorkflowEnv
from orchestai.routing.network import FEATURES, Learned, features, reward_scale
from orchestai.routing.observation import Observation, without_graph
from orchestai.routing.policy import BasePolicy

FORBIDDEN = -1e4
BATCH = 512


class Scorer(nn.Module):
    """Features, [batch, workers, FEATURES], to a logit or a value for each worker."""

    def __init__(self, width: int, graph: bool = True) -> None:
        super().__init__()
        self.register_buffer("graph", torch.tensor(float(graph)))
        self.first, self.second = nn.Linear(FEATURES, width), nn.Linear(width, width)
        self.out, self.direct = nn.Linear(width, 1, bias=False), nn.Linear(FEATURES, 1, bias=False)
        for layer in (self.out, self.direct):
            nn.init.zeros_(layer.weight)

    def forward(self, x: Tensor, allowed: Tensor) -> Tensor:
        scores = self.out(self.second(self.first(x).tanh()).tanh()) + self.direct(x)
        return scores[..., 0].masked_fill(~allowed, FORBIDDEN)

    def policy(self) -> Learned:
        return Learned({name: weight.numpy().copy() for name, weight in self.state_dict().items()})


def new_critic() -> nn.Module:
    """One worker's features and the environment's hindsight, [batch, FEATURES + 4], to a value."""
    return nn.Sequential(nn.Linear(FEATURES + 4, 64), nn.SiLU(), nn.Linear(64, 64), nn.SiLU(), nn.Linear(64, 1))


class Round(NamedTuple):
    """Every decision of a batch of whole episodes, earliest first."""

    x: Tensor
    allowed: Tensor
    hindsight: Tensor
    action: Tensor
    reward: Tensor  # as a share of what was at stake, so that no trade-off outweighs another
    following: Tensor  # the place of the same episode's next decision, or −1
    depth: Tensor  # how many decisions its episode had made before

    def take(self, rows: Tensor) -> "Round":
        return Round(*(part[rows] for part in self))


@torch.no_grad()
def play_round(env: WorkflowEnv, scorer: Scorer, act: Callable[[Tensor, Tensor, Observation], Tensor]) -> Round:
    """Play new workflows to their ends. `act` is given the features, the allowed workers and the observation."""
    seen, info = env.reset()
    scale, count = reward_scale(seen), 0
    rows: list[tuple[Tensor, ...]] = []
    while len(live := np.flatnonzero(~env.over)):
        own, hindsight = seen.take(live), torch.from_numpy(info["hindsight"][live])
        x = torch.from_numpy(features(own if scorer.graph else without_graph(own))).contiguous()
        allowed, actions = torch.from_numpy(own.allowed), np.zeros(env.num_envs, int)
        actions[live] = action = act(x, allowed, own)
        seen, reward, over, _, info = env.step(actions)
        count += len(live)
        following = torch.from_numpy(np.where(over[live], -1, count + np.cumsum(~over[live]) - 1))
        gained = torch.from_numpy(reward[live] / scale[live]).float()
        rows.append((x, allowed, hindsight, action, gained, following, torch.full_like(action, len(rows))))
    return Round(*map(torch.cat, zip(*rows, strict=True)))


def imitate(scorer: Scorer, teacher: BasePolicy, env: WorkflowEnv, rounds: int) -> None:
    """Phase 1: learn to choose as the teacher does, by cross-entropy."""
    optimiser = torch.optim.Adam(scorer.parameters(), 1e-2)
    for _ in range(rounds):
        played = play_round(
            env, scorer, lambda x, allowed, seen: torch.from_numpy(teacher.probabilities(seen).argmax(1))
        )
        for batch in map(played.take, torch.randperm(len(played.action)).split(BATCH)):
            log_probs = scorer(batch.x, batch.allowed).log_softmax(-1)
            optimiser.zero_grad()
            (-log_probs.gather(1, batch.action[:, None]).mean()).backward()
            optimiser.step()

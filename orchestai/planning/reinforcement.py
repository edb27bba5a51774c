"""The planner's second phase: RL fine-tuning from the rewards of logged runs, held close to the supervised model.

Runs cannot be tried again, so this is policy gradient from logged bandit feedback. The logging planner was greedy, so
each plan y had propensity 1, and the importance-weighted reward to maximise is

    Σ (r - b) · π(y | x)  -  β · Σₜ KL(π₀(· | x, y<t) ‖ π(· | x, y<t))

where π₀ is the supervised model and b the mean reward. Without b, every logged plan would only become likelier.
π(y | x) is the probability of the plan's tools: a reward does not say which argument was wrong, so the binder stays.
"""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from orchestai.core.examples import Example
from orchestai.core.settings.learning import ReinforceSettings
from orchestai.planning.cached import CachedPlanner
from orchestai.planning.cached_training import calibrate, stored
from orchestai.planning.fitting import batches
from orchestai.planning.lessons import Lesson, Pass
from orchestai.planning.network import Network
from orchestai.planning.reading import Reading, encode, read
from orchestai.planning.tensors import pad
from orchestai.planning.words import wording


class Episode(NamedTuple):
    run: Example  # a request with the plan that was run, right or not
    reward: float  # from 0 to 1


def reinforce(
    planner: CachedPlanner, episodes: Sequence[Episode], settings: ReinforceSettings, seed: int = 0
) -> CachedPlanner:
    """A fine-tuned, recalibrated copy of `planner`. Where all rewards are equal there is nothing to learn."""
    dev = planner.splits[1]
    calibrating = {wording(example.request) for example in dev}
    episodes = [each for each in episodes if each.run.steps and wording(each.run.request) not in calibrating]
    if len({episode.reward for episode in episodes}) < 2:
        return planner
    baseline, runs = sum(episode.reward for episode in episodes) / len(episodes), [episode.run for episode in episodes]
    lessons = [Lesson.of(*pair, planner.index) for pair in zip(runs, _readings(planner, runs), strict=True)]
    advantages = {id(lesson): episode.reward - baseline for lesson, episode in zip(lessons, episodes, strict=True)}

    def follow(network: Network, batch: list[Lesson]) -> tuple[Pass, Tensor]:
        states = pad([lesson.reading.states for lesson in batch if lesson.reading.states is not None])
        taken = Pass.of(network, batch, states, planner.index)
        return taken, taken.scores.log_softmax(-1)

    network = copy.deepcopy(planner.network).requires_grad_(False).train()
    for module in network.modules():
        module.training = module is network or isinstance(module, torch.nn.LSTM)  # no dropout, which the KL would see
    weights = list(network.decomposer.requires_grad_().parameters())
    optimiser = torch.optim.Adam(weights, settings.learning_rate)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        for _ in range(settings.epochs):
            for batch in batches(lessons, planner.settings.batch_size):
                taken, log_probs = follow(network, batch)
                with torch.no_grad():
                    supervised = follow(planner.network, batch)[1]
                chosen = log_probs.gather(2, taken.choices[..., None])[..., 0]
                likelihood = (chosen * taken.counts).sum(1).exp()
                reward = likelihood @ likelihood.new_tensor([advantages[id(lesson)] for lesson in batch])
                kl = (supervised.exp() * (supervised - log_probs)).sum(-1)[taken.counts].sum()
                optimiser.zero_grad()
                ((settings.kl_weight * kl - reward) / len(batch)).backward()
                torch.nn.utils.clip_grad_norm_(weights, 1.0)
                optimiser.step()

    was = planner.checkpoint
    checkpoint = replace(
        was, card=was.card.model_copy(), tensors=was.tensors | stored(network), catalogue=planner.catalogue
    )
    tuned = CachedPlanner(checkpoint, planner.settings)
    calibrate(tuned, dev, _readings(tuned, dev))
    return tuned


def _readings(planner: CachedPlanner, examples: Sequence[Example]) -> list[Reading]:
    readings = [read(example, planner.encoder, planner.index) for example in examples]
    encode(readings, planner.encoder, planner.index.cache)
    return readings

"""What the study of simulated workflows does with one fold of the questions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from orchestai import toolbox
from orchestai.core.plan import Plan
from orchestai.planning.checkpoint import EXAMPLES, unpack
from orchestai.research.studies.logbook import log_metrics
from orchestai.routing.environment import WorkflowEnv
from orchestai.routing.metrics import by_question
from orchestai.routing.observation import TYPICAL, Array
from orchestai.routing.outcomes import Outcomes
from orchestai.routing.policy import BasePolicy, Played, play
from orchestai.routing.reward import PRESETS
from orchestai.routing.router import Router
from orchestai.routing.training import conditions_of, first_phase, learn_policy, table_of
from orchestai.routing.workflows import Workflows, draw

FOLDS = 5
BANDS = 4
NAMES = {
    "learned": "ppo",
    "lookahead": "look-ahead",
    "share": "even share",
    "neighbour": "nearest neighbour",
    "bandit": "contextual bandit",
    "cascade": "fixed cascade",
    "table": "task-type table",
    "best": "best single",
    "cheapest": "cheapest",
    "random": "random",
}


@dataclass
class Contest:
    """Test workflows, the same for every policy."""

    test: Outcomes
    env: WorkflowEnv
    workflows: Workflows

    def log(self, method: str, policy: BasePolicy, subset: str = "all", details: bool = False) -> dict[str, float]:
        """Play, and log the means and each question's part in them. `details` adds the bands and the choices."""
        played, flows = play(policy, self.env, self.workflows), self.workflows
        names, question = np.unique(self.test.groups, return_inverse=True)
        values = {"success": played.success, "reward": played.reward}
        each = {
            name: by_question(value, question[flows.query], flows.present, len(names)).round(4)
            for name, value in values.items()
        }
        tables = {"predictions": pl.DataFrame({"example": names, **each})}
        if details:
            tables |= {"routing_bands": self._bands(played), "routing_choices": self._choices(played)}
        values |= {"cost_usd": played.cost_usd, "latency_s": played.seconds, "late": played.seconds >= flows.deadline_s}
        means = {name: float(value.mean()) for name, value in values.items()}
        log_metrics(means, method=method, subset=subset, n=len(names), tables=tables)
        return means

    def _bands(self, played: Played) -> pl.DataFrame:
        """Success in quarters of the budgets and of the deadlines, each named by its middle."""
        flows, conditions = self.workflows, self.env.conditions
        usd = _band(
            np.log(1000 * flows.budget_usd / flows.present.sum(1)),
            conditions.usd_per_step and np.log(1000 * np.array(conditions.usd_per_step)),
        )
        seconds = _band(flows.deadline_s / flows.longest_path, conditions.seconds_per_step)
        table = pl.DataFrame(
            {
                "usd_per_1000_steps": np.exp(usd).round(2),
                "seconds_per_step": seconds.round(2),
                "success": played.success,
            }
        )
        return table.group_by(table.columns[:2]).agg(pl.mean("success"), workflows=pl.len()).sort(table.columns[:2])

    def _choices(self, played: Played) -> pl.DataFrame:
        """Each worker's share of first attempts on and off the longest path, and of second attempts."""
        flows, (flow, step, worker) = self.workflows, played.decisions.T
        own = flows.layout.menus[:, :, TYPICAL, 2]
        before = np.zeros_like(own)
        for later in range(own.shape[1]):
            before[:, later] = ((before + own) * flows.edges[:, :, later]).max(1)
        through = before + own + flows.layout.after[..., TYPICAL]
        critical = (through >= 0.999 * through.max(1, keepdims=True))[flow, step]
        table = pl.DataFrame(
            {"flow": flow, "at": step, "critical": critical, "worker": np.array(self.test.workers)[worker]}
        )
        again = pl.when(~pl.struct("flow", "at").is_first_distinct()).then(pl.lit("second attempt"))
        kind = again.when("critical").then(pl.lit("on the critical path")).otherwise(pl.lit("off the critical path"))
        counts = table.group_by(kind.alias("step"), "worker").len("attempts").sort("step", "worker")
        return counts.with_columns(share=pl.col("attempts") / pl.sum("attempts").over("step"))


class Fold:
    def __init__(self, outcomes: Outcomes, seed: int) -> None:
        held_out, self.seed = outcomes.folds(FOLDS, seed // FOLDS) == seed % FOLDS, seed
        self.train, self.test = outcomes.take(~held_out), outcomes.take(held_out)
        self._training: Any = None

    def variant(self, router: Router, changes: Mapping[str, Any]) -> BasePolicy:
        """The learned policy as it comes out under other settings. Its rounds are not reported as the trial's."""
        if self._training is None:
            *_, table, held_out = first_phase(self.train, router.settings, self.seed)
            self._training = table.take(~held_out)
        settings = router.settings.model_validate(dict(router.settings) | dict(changes))
        teacher = router.policy("lookahead")
        return learn_policy(self._training, conditions_of(settings), teacher, settings, self.seed, lambda _: None)[0]

    def contest(self, router: Router, workflows: int, **changes: Any) -> Contest:
        predicted = np.empty((*self.test.values.shape[:2], 7), np.float32)
        for tool, model in router.models.items():
            rows = self.test.tools == tool
            predicted[rows] = model.predict(list(self.test.queries[rows]))
        table, conditions = table_of(router, self.test, predicted), replace(conditions_of(router.settings), **changes)
        drawn = draw(table, conditions, workflows, np.random.default_rng([self.seed, 1]))
        return Contest(self.test, WorkflowEnv(table, conditions, workflows), drawn)

    def other_contests(self, router: Router, workflows: int) -> dict[str, Contest]:
        changes: dict[str, dict[str, Any]] = {
            "plan shapes": {"plans": toolbox_plans(), "plan_share": 1.0},
            "balanced reward": {"reward": PRESETS["balanced"]},
            "classic reward": {"reward": PRESETS["classic"]},
            "no limits": {"reward": PRESETS["balanced"], "limited": False},
        }
        return {name: self.contest(router, workflows, **change) for name, change in changes.items()}


def toolbox_plans(count: int = 1000) -> list[Plan]:
    """Plans from the shipped planner's training examples, evenly spaced."""
    plans = [example.plan for example in unpack((toolbox.PLANNER / EXAMPLES).read_bytes()) if example.steps]
    return plans[:: len(plans) // count]


def _band(values: Array, ends: Any) -> Array:
    low, high = (values.min(), values.max()) if ends is None else ends
    width = (high - low) / BANDS
    return low + width * (((values - low) // width).clip(0, BANDS - 1) + 0.5)

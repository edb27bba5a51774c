"""The settings of `learn`, and of the gate."""

from typing import Literal

from pydantic import Field

from orchestai.core.settings.base import Section


class ReinforceSettings(Section):
    enabled: bool = False
    """After supervised training, fine-tune the cached network's choice of tools from the rewards of logged runs. A good
    run earns 1, a bad or corrected one 0, and any other the mean of its steps' scores."""
    epochs: int = Field(3, ge=1)
    """Passes over those runs."""
    learning_rate: float = Field(5e-4, gt=0)
    """Of that phase."""
    kl_weight: float = Field(0.1, ge=0)
    """How closely it is held to the supervised model."""


class LearnSettings(Section):
    fallbacks: bool = True
    """Learn from an LLM's plans that validated and ran, even where nobody confirmed them."""
    warm_start: bool = True
    """Start from the current planner's weights. False trains afresh on all the examples, which alone wholly removes a
    bad example's effect. The general network does so whenever one is withdrawn."""
    rehearse: int = Field(2000, ge=1)
    """The most earlier examples that a warm start goes over again. They are drawn anew each time."""
    max_new: int = Field(10_000, ge=1)
    """The most new examples at a time, which bounds time and memory. Confirmed and recent ones go first."""
    rl: ReinforceSettings = ReinforceSettings()
    min_new: int = Field(50, ge=1)
    """With `--if-due`, how many new pieces of feedback, LLM plans and outcomes make `learn` act."""
    max_age_days: float = Field(7, ge=0)
    """With `--if-due`, it also acts once its last run is this old."""


class Thresholds(Section):
    lift: float = Field(0.10, ge=0)
    """The least gain that passes, as a share of the current score."""
    recheck_lift: float | None = Field(None, ge=0)
    """A live version is rolled back if its gain falls under this. By default, half of `lift`."""
    margin: float = Field(0.02, ge=0)
    """How far below the current score a steadier candidate may be."""
    guardrail_margin: float = Field(0.0, ge=0)
    """How far a guardrail's score may fall."""


class PlannerThresholds(Thresholds):
    lift: float = Field(0.02, ge=0)  # a planner that is right 92% of the time could never gain a tenth
    guardrail_margin: float = Field(0.02, ge=0)  # any retraining flips a few plans each way
    wrong_cost: float = Field(3, ge=0)
    """What a wrong plan that is accepted takes off the score, where a right one adds 1 and a handover nothing."""


class RouterThresholds(Thresholds):
    lift: float = Field(0.01, ge=0)  # the workers of a pool tend to be within a few points of each other


class GateSettings(Section):
    approval: Literal["manual", "automatic"] = "manual"
    """`automatic` approves a candidate that also passes on the confirmed examples alone."""
    held_out_share: float = Field(0.25, gt=0, lt=1)
    """The share of the data that only the gate sees."""
    min_examples: int = Field(20, ge=2)
    """With fewer held out, every candidate is refused. It is still stored."""
    prompts: Thresholds = Thresholds()
    planner: PlannerThresholds = PlannerThresholds()
    router: RouterThresholds = RouterThresholds()

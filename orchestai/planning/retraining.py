"""Retraining: a planner learns new examples from where it stands, and rehearses its earlier ones so as to keep them."""

from collections.abc import Callable, Sequence
from random import Random

from orchestai.core.catalogue import Catalogue
from orchestai.core.examples import Example
from orchestai.core.settings import Settings
from orchestai.core.settings.planner import IN_USE, PlannerSettings
from orchestai.planning.planner import Planner
from orchestai.planning.splits import FEWEST_EXAMPLES, MAX_DEV, Syllabus, split
from orchestai.planning.training import teach
from orchestai.planning.words import wording

NETWORK = {"network", "encoder", "tuning", "adapter_rank", "decomposer", "graph", "graph_layers", "width"}
LEAST_RATE = 0.1
MOST_TURNS = 8  # a new example is varied at most this many times as often as an earlier one


def retrain(
    parent: Planner,
    new: Sequence[Example],
    settings: Settings,
    seed: int = 0,
    *,
    keep: Callable[[Example], bool] = lambda example: True,
    grow_dev: bool = True,
) -> Planner:
    """A planner for `parent`'s catalogue, from its examples and the `new` ones. `parent` is left as it is.

    Args:
        keep: Says which earlier examples still stand. Those that no longer fit the catalogue go regardless.
        grow_dev: Whether some new examples join the dev split, so that confidence is calibrated on today's requests.
    """
    catalogue, own = parent.catalogue, _settings(parent.settings, settings.planner)
    train, dev = ([each for each in part if keep(each) and fits(each, catalogue)] for part in parent.splits)

    # What the weights have seen may never calibrate them, so only requests that are altogether new can join dev.
    unseen = {wording(example.request) for example in new} - {wording(example.request) for example in parent.splits[0]}
    calibrating = unseen & {wording(example.request) for example in dev}
    if not dev or (grow_dev and len(unseen) >= FEWEST_EXAMPLES):
        joining = split([example for example in new if wording(example.request) in unseen], own.dev_share, seed)[1]
        calibrating |= {wording(example.request) for example in joining}
    dev += [example for example in new if wording(example.request) in calibrating]
    new = [example for example in new if wording(example.request) not in calibrating]
    everything, dev = train + dev[:-MAX_DEV] + new, dev[-MAX_DEV:]
    # Only a fresh start undoes an example that was withdrawn. For the cached network that can take half an hour.
    if not settings.learn.warm_start or (own.network == "general" and len(train) < len(parent.splits[0])):
        return teach(catalogue, Syllabus(everything, dev, everything, everything), own, seed)

    left_out = max(0, len(train) - settings.learn.rehearse)  # in the seed, so that others are left out next time
    earlier = Random(seed + left_out).sample(train, len(train) - left_out)
    turns = min(MOST_TURNS, max(1, len(earlier) // max(1, len(new))))
    # The less there is to learn, beside what it knows, the less its weights should move.
    rate = own.learning_rate * max(LEAST_RATE, (len(new) / len(everything)) ** 0.5)
    syllabus = Syllabus(everything, dev, new + earlier, new * turns + earlier)
    return teach(catalogue, syllabus, own.model_copy(update={"learning_rate": rate}), seed, start=parent)


def fits(example: Example, catalogue: Catalogue) -> bool:
    """Whether an example's tools and arguments are still in the catalogue."""
    try:
        example.plan.check(example.catalogue(catalogue), example.inputs, partial=True)
    except ValueError:
        return False
    return True


def _settings(parent: PlannerSettings, own: PlannerSettings) -> PlannerSettings:
    """The user's settings, with the parent's network and, where the user gives none, its settings of use."""
    return own.model_copy(update={name: getattr(parent, name) for name in NETWORK | (IN_USE - own.model_fields_set)})

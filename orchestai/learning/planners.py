"""Learning a better planner from experience, and putting it to the gate."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from orchestai.core.errors import InputError
from orchestai.core.examples import Example, Request
from orchestai.core.plan import Plan
from orchestai.core.settings import Settings
from orchestai.core.statistics import lower_bound
from orchestai.learning import gate, lineage
from orchestai.learning.experience import MISFITS, Experience, Label, key_of, same_plan
from orchestai.orchestrator import Orchestrator
from orchestai.planning.cached import CachedPlanner
from orchestai.planning.metrics import score
from orchestai.planning.planner import Planner
from orchestai.planning.reinforcement import Episode, reinforce
from orchestai.planning.retraining import fits, retrain
from orchestai.planning.splits import FEWEST_EXAMPLES
from orchestai.planning.training import limits, train_planner
from orchestai.planning.words import wording
from orchestai.storage.versions import Report, Version

MAX_COMPARED = 2000
MAX_GUARDED = 500
TOO_LONG = "examples beyond the planner's limits"
NO_PLAN = Plan(steps=[], abstained=True)


class Parent(NamedTuple):
    planner: Planner | None
    id: str | None  # None for a planner that ships, and for no planner


def learn_planner(ai: Orchestrator, experience: Experience, seed: int, notes: list[str]) -> Version | str:
    """Recheck the live planner, then make a candidate, or say why there is none."""

    def again(live: Version, before: Path | None) -> Report:
        # Of the requests that it handed over itself, the live planner gets none right, however good it is.
        labels = [label for label in experience.labels.values() if label.handed_over_by != live.id]
        before = before or ai.lineup.given.shipped_planner
        return _compare(ai, _loaded(ai, before) if before else None, _loaded(ai, live.folder), labels, experience, seed)

    if lineage.recheck(ai, (parent := _parent(ai)).id, again, notes):
        parent = _parent(ai)
    settings, share = ai.settings, ai.settings.gate.held_out_share
    earlier = parent.planner.examples if parent.planner else []
    known, heard = {key_of(example): example for example in earlier}, {wording(each.request) for each in earlier}

    def teaches(example: Example) -> bool:
        """What a planner has already met cannot test it, so that is never held out."""
        return wording(example.request) in heard or not gate.is_held_out(example.request, share)

    def is_news(label: Label) -> bool:
        old = known.get(key_of(label.example))
        return not (old and experience.stands(old)) or (label.confirmed and not same_plan(old, label.example))

    def usable(example: Example) -> bool:
        checks = {MISFITS: fits(example, ai.catalogue), TOO_LONG: not beyond(example)}
        experience.skipped.update(problem for problem, passed in checks.items() if not passed)
        return all(checks.values())

    beyond = limits(parent.planner.settings if parent.planner else settings.planner)
    news = [label for label in experience.labels.values() if teaches(label.example) and is_news(label)]
    news = [label for label in news if _can_learn(label.example, parent.planner, settings)]
    news.sort(key=lambda label: label.confirmed)  # if there are too many, the unconfirmed and the older wait
    new = [label.example for label in news[-settings.learn.max_new :] if usable(label.example)]
    replaced = {key_of(example) for example in new}
    rewards = experience.rewards[-settings.learn.max_new :] if settings.learn.rl.enabled else []
    episodes = [Episode(run, reward) for run, reward in rewards if run.stands_alone and teaches(run) and usable(run)]

    if parent.planner is None or not earlier:
        if len({wording(example.request) for example in new}) < FEWEST_EXAMPLES or not any(e.steps for e in new):
            return f"a first planner needs {FEWEST_EXAMPLES} examples that are not held out, and there are {len(new)}"
        candidate = train_planner(ai.catalogue, new, settings, seed)
    elif new or not all(map(experience.stands, earlier)):
        candidate = retrain(
            parent.planner, new, settings, seed, keep=lambda old: experience.stands(old) and key_of(old) not in replaced
        )
    else:
        candidate = parent.planner
    if isinstance(candidate, CachedPlanner):
        candidate = reinforce(candidate, episodes, settings.learn.rl, seed)
    elif episodes:
        notes.append("RL fine-tuning was left out: it needs a planner with the cached network")
    if candidate is parent.planner:
        return "there is nothing new to learn, outside the examples that are held out"

    report = _compare(ai, parent.planner, candidate, list(experience.labels.values()), experience, seed)
    card = candidate.checkpoint.card
    about: dict[str, Any] = {
        "parent": parent.id,
        "settings": {"planner": card.settings, "learn": settings.learn.model_dump(mode="json")},
        "seed": seed,
        "data": hashlib.sha256(candidate.checkpoint.packed_examples).hexdigest()[:16],
        "scores": _dev_scores(candidate) | ({} if report.candidate is None else {"held_out": report.candidate}),
    }
    return gate.submit(ai.versions, "planner", _saving(candidate), report, settings.gate, **about)


def _can_learn(example: Example, planner: Planner | None, settings: Settings) -> bool:
    return example.stands_alone or (planner.settings if planner else settings.planner).network == "general"


def _parent(ai: Orchestrator) -> Parent:
    """What serves now."""
    lineup, planner = ai.lineup, ai.planner
    if planner is not None and not isinstance(planner, Planner):
        raise InputError(f"learn cannot retrain a {type(planner).__name__}; give it a planner made by train_planner")
    if planner is None or lineup.given.planner is None:
        return Parent(planner, lineup.ids.get("planner"))

    card = planner.checkpoint.card
    id, descendant = lineage.adopt(ai.versions, "planner", card, _saving(planner), _dev_scores(planner))
    return Parent(_loaded(ai, descendant) if descendant else planner, id)


def _dev_scores(planner: Planner) -> dict[str, float]:
    return {f"dev_{name}": value for name, value in planner.checkpoint.card.dev_scores.items()}


def _compare(
    ai: Orchestrator,
    current: Planner | None,
    candidate: Planner,
    labels: Sequence[Label],
    experience: Experience,
    seed: int,
) -> Report:
    """A request scores 1 if it is planned locally and rightly or, if out of scope, refused. A handover scores 0, and
    a wrong plan that is accepted loses `wrong_cost`.

    Labels come mostly from what the current planner handed over, which flatters any other. So the guardrails look at
    the rest: at all the requests that were logged, and at the examples that it was trained on.

    - all requests: the same score over the latest held-out requests of the log. An unlabelled plan counts as right
      unless feedback turned it down.
    - earlier examples: the share of the current planner's own examples whose best guess is right.
    - precision: that of its accepted plans, at its one-sided 95% upper bound, up to `planner.precision`.
    """
    share, random = ai.settings.gate.held_out_share, Random(seed)
    earlier = [each for each in current.examples if fits(each, ai.catalogue)] if current else []
    heard = {wording(example.request) for example in [*earlier, *candidate.examples]}

    def is_fresh(request: str) -> bool:
        return gate.is_held_out(request, share) and wording(request) not in heard

    held = [
        label
        for label in labels
        if _can_learn(label.example, candidate, ai.settings) and is_fresh(label.example.request)
    ][-MAX_COMPARED:]
    held = [label for label in held if fits(label.example, ai.catalogue)]
    examples = [label.example for label in held]
    logged = [(text, dict(key[1])) for key, text in experience.requests.items() if not key[2] and is_fresh(text)][
        -MAX_GUARDED:
    ]
    traffic = [Request.model_validate({"request": text, "inputs": inputs}) for text, inputs in logged]
    still = {key_of(example) for example in candidate.examples}
    kept = [example for example in earlier if experience.stands(example) and key_of(example) in still]
    kept = [example for example in kept if key_of(example) not in experience.labels or _agrees(example, experience)]
    kept = random.sample(kept, min(len(kept), MAX_GUARDED))

    def is_right(plan: Plan, example: Example) -> bool:
        return bool(score(plan, example, ai.catalogue)["right"])

    def handled(plan: Plan, example: Example) -> float:
        return float(not example.is_plannable) if plan.abstained else worth(is_right(plan, example))

    def worth(right: bool) -> float:
        return 1.0 if right else -ai.settings.gate.planner.wrong_cost

    def served(plan: Plan, request: Request) -> float:
        """As `handled` where the right plan is known. Elsewhere a plan that nobody turned down is taken on trust."""
        if label := experience.labels.get(key_of(request)):
            return handled(plan, label.example)
        return 0.0 if plan.abstained else worth(experience.stands(Example(**dict(request), steps=plan.steps)))

    def recalled(plan: Plan, example: Example) -> bool:
        return is_right(plan, example) if example.is_plannable else plan.abstained

    def measure(planner: Planner | None) -> dict[str, Any]:
        requests = [*examples, *traffic, *kept]
        plans = iter(planner.plan_batch(requests) if planner else [NO_PLAN] * len(requests))
        pairs = [(next(plans), example) for example in examples]
        accepted = [is_right(plan, example) for plan, example in pairs if not plan.abstained]
        return {
            "score": [handled(*pair) for pair in pairs],
            "precision": [min(candidate.settings.precision, _upper_bound(accepted))],
            "all requests": [served(next(plans), request) for request in traffic],
            "earlier examples": [recalled(next(plans), each) for each in kept],
        }

    old, new = measure(current), measure(candidate)
    scores, confirmed = (old.pop("score"), new.pop("score")), [label.confirmed for label in held]
    guardrails = {name: (old[name], new[name]) for name in old if old[name]}
    return gate.compare(*scores, ai.settings.gate, "planner", confirmed=confirmed, guardrails=guardrails, seed=seed)


def _agrees(example: Example, experience: Experience) -> bool:
    return same_plan(example, experience.labels[key_of(example)].example)


def _upper_bound(right: Sequence[bool]) -> float:
    """Wilson's upper bound on a share. A planner is held to its precision only as far as the examples can tell."""
    return 1 - lower_bound(len(right) - sum(right), len(right)) if right else 1.0


def _loaded(ai: Orchestrator, folder: Path) -> Planner:
    return Planner.load(folder, ai.settings.planner).with_tools(ai.catalogue)


def _saving(planner: Planner) -> Callable[[Path], None]:
    return lambda folder: planner.save(folder / "planner")

"""Updating the router from logged outcomes, and putting it to the gate.

Only the chosen worker's outcome was seen. So outcomes are weighted by the inverse of the probability of that choice,
and routers are compared by a doubly robust estimate of what their own choices would have earned.
"""

import gzip
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from orchestai import toolbox
from orchestai.core.errors import InputError
from orchestai.learning import gate, lineage
from orchestai.learning.experience import Experience, Outcome, queries_of
from orchestai.orchestrator import Orchestrator
from orchestai.routing.metrics import logged_value
from orchestai.routing.outcomes import SCORE, USD, read_outcomes
from orchestai.routing.reward import reward_of
from orchestai.routing.router import Card, Router, in_use
from orchestai.routing.training import train_router
from orchestai.storage.versions import Report, Version

SEEN = "outcomes.txt.gz"  # which outcomes a version and its ancestors have learnt from
MAX_OUTCOMES = 50_000
FEWEST_RATINGS = 10
Row = dict[str, Any]


class Parent(NamedTuple):
    router: Router | None
    id: str | None


def learn_router(ai: Orchestrator, experience: Experience, seed: int, notes: list[str]) -> Version | str:
    """Recheck the live router, then make a candidate, or say why there is none."""
    if hasattr(ai.lineup.given.router, "choose"):
        return "a policy of your own routes these runs"
    outcomes, rated = scored(list(experience.outcomes.values()))
    outcomes, share = outcomes[-MAX_OUTCOMES:], ai.settings.gate.held_out_share
    rows: dict[str, Row] = {}
    for outcome, query in zip(outcomes, queries_of(outcomes, ai.log, ai.catalogue), strict=True):
        rows["{run_id}/{step}/{attempt}={score}".format_map(outcome._asdict())] = outcome._asdict() | {"query": query}
    apart = {name for name, row in rows.items() if gate.is_held_out(row["query"] or row["run_id"], share)}

    def compare(current: Router | None, candidate: Router, seen: set[str]) -> Report:
        """What was learnt from under another `held_out_share` cannot judge."""
        return _compare(ai, current, candidate, [rows[name] for name in sorted(apart - seen)], rated, seed)

    def again(live: Version, before: Path | None) -> Report:
        return compare(_loaded(ai, before) if before else _shipped(ai), _loaded(ai, live.folder), _seen(live.folder))

    if lineage.recheck(ai, (parent := _parent(ai)).id, again, notes):
        parent = _parent(ai)
    seen = _seen(ai.versions.folder / parent.id) if parent.id else set()
    if not (new := {name: row for name, row in rows.items() if name not in apart and name not in seen}):
        return "there is nothing new to learn, outside the outcomes that are held out"
    try:
        table = read_outcomes(new.values(), logged=True)
        candidate = parent.router.updated(table, seed) if parent.router else train_router(table, ai.settings, seed)
    except InputError as error:  # too few queries, or only one worker was ever tried
        return str(error)

    def fill(folder: Path) -> None:
        candidate.save(folder / "router")
        (folder / SEEN).write_bytes(gzip.compress("\n".join(sorted(seen | new.keys())).encode(), mtime=0))

    report = compare(parent.router, candidate, seen)
    scores = {} if report.candidate is None else {"held_out": report.candidate}
    about = {"settings": {"router": candidate.card.settings}, "seed": seed, "data": candidate.card.data}
    return gate.submit(ai.versions, "router", fill, report, ai.settings.gate, parent=parent.id, scores=scores, **about)


def scored(outcomes: Sequence[Outcome]) -> tuple[list[Outcome], set[str]]:
    """The outcomes that have a score, and the tools whose scores come from feedback.

    Until some of a tool's answers have been praised, an unrated one scores 1, which teaches who fails or is complained
    of, what they cost and how long they take: by complaints alone all workers would score 0. Then only rated answers
    count. Every failure is seen but few answers are rated, so failures are thinned to match.
    """
    answers = Counter(each.tool for each in outcomes if not each.flagged)
    ratings = Counter(each.tool for each in outcomes if not each.flagged and each.score is not None)
    praised = Counter(each.tool for each in outcomes if (each.score or 0) >= 0.5)
    rated, kept = {tool for tool, count in praised.items() if count >= FEWEST_RATINGS}, []
    for each in outcomes:
        if each.tool not in rated:
            kept.append(each._replace(score=1.0) if each.score is None else each)
        elif each.flagged:
            kept += [each] * gate.is_held_out(f"thinning {each[:3]}", ratings[each.tool] / answers[each.tool])
        elif each.score is not None:
            kept.append(each)
    return kept, rated


def _compare(
    ai: Orchestrator, current: Router | None, candidate: Router, held: list[Row], rated: Collection[str], seed: int
) -> Report:
    """A query's score is its worker's, less its cost at the reward's rate."""
    if not held:
        return gate.compare([], [], ai.settings.gate, "router")
    reward, table = reward_of(in_use(candidate.settings, ai.settings.router).reward), read_outcomes(held, logged=True)
    rate = reward.beta / (reward.alpha + reward.delta)
    table.values[..., SCORE] -= rate * np.nan_to_num(table.values[..., USD])
    # One that knows no tool stands for the pools' own order, and is given each tool's most used worker.
    current = current or replace(candidate, card=Card(settings={}, seed=0, data="", tools=[], workers=[]), models={})
    old, new = logged_value([current, candidate], table, rate)
    return gate.compare(old, new, ai.settings.gate, "router", confirmed=np.isin(table.tools, list(rated)), seed=seed)


def _parent(ai: Orchestrator) -> Parent:
    """What serves now."""
    lineup = ai.lineup
    if (given := lineup.given.router) is None:
        live = lineup.versions.get("router")
        return Parent(_loaded(ai, live.folder), live.id) if live else Parent(_shipped(ai), None)
    router = given if isinstance(given, Router) else Router.load(given, ai.settings.router)
    id, descendant = lineage.adopt(ai.versions, "router", router.card, lambda to: router.save(to / "router"), {})
    return Parent(_loaded(ai, descendant) if descendant else router, id)


def _loaded(ai: Orchestrator, version: Path) -> Router:
    return Router.load(version / "router", ai.settings.router)


def _shipped(ai: Orchestrator) -> Router | None:
    return Router.load(toolbox.ROUTER, ai.settings.router) if ai.lineup.given.builtin else None


def _seen(version: Path) -> set[str]:
    path = version / SEEN
    return set(gzip.decompress(path.read_bytes()).decode().split("\n")) if path.exists() else set()

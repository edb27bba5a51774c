import random
import sys

import pytest
from support.runs import Scripted, plan, pooled, step, workspace  # noqa: F401

from orchestai import Versions, feedback, learn
from orchestai.core.policy import Choice
from orchestai.core.worker import WorkerError
from orchestai.learning import lineage
from orchestai.learning.experience import Outcome, queries_of
from orchestai.learning.learn import experience_of
from orchestai.learning.routers import scored
from orchestai.routing.router import Card

QUICK = {"router": {"encoder": None, "rounds": 1, "imitation_rounds": 1, "workflows": 16, "policy": "lookahead"}}


class Mostly:
    """Picks the first worker four times in five."""

    random = random.Random(0)

    def choose(self, situation):
        return Choice(situation.pool[0], 0.8) if self.random.random() < 0.8 else Choice(situation.pool[1], 0.2)


def rate(ai, best, numbers):
    """Runs of 40 steps, each of them rated."""
    for number in numbers:
        result = ai.execute(plan(*(step(f"s{i}", text=f"query {number} {i}") for i in range(40))))
        for name, done in result.steps.items():
            feedback(result, step=name, score=float(done.worker == best))


def test_it_learns_the_seldom_chosen_worker_is_better_and_is_rolled_back_when_that_ends():
    workers = Scripted(name="usual"), Scripted(name="rare")
    exploring = pooled(*workers, router=Mostly())
    rate(exploring, "rare", range(5))
    assert "a policy of your own" in str(learn(exploring))

    ai = pooled(*workers, config={"router": QUICK["router"] | {"policy": "auto"}, "gate.approval": "automatic"})
    version = learn(ai).router
    assert version.status == "live" and version.gate.candidate > 0.9 > 0.1 > version.gate.current
    greedy = pooled(*workers, config=QUICK)
    assert greedy.route(greedy.execute(plan(step("a", text="new"))).plan) == {"a": "rare"}
    assert list(ai.log)[-1]["versions"] == {"router": version.id}
    assert "No new router: there is nothing new" in str(learn(ai))

    rate(exploring, "usual", range(5, 17))
    assert f"Rolled back {version.id}" in str(learn(ai))


def test_a_cheap_worker_whose_every_run_was_bad_is_not_preferred():
    workers = Scripted(name="dear", price=0.001), Scripted(name="cheap", price=0.00001)
    for worker in workers:
        alone = pooled(*workers, router=type("Always", (), {"choose": lambda *_, w=worker: Choice(w, 0.5)})())
        for number in range(3):
            result = alone.execute(plan(*(step(f"s{i}", text=f"{worker.name} {number} {i}") for i in range(40))))
            if worker.name == "cheap":
                feedback(result, "bad")
    ai = pooled(*workers, config=QUICK | {"router.policy": "auto"})
    ai.versions.approve((version := learn(ai, only="router").router).id, force=True)
    assert version.gate.candidate > 0.9
    greedy = pooled(*workers, config=QUICK)
    assert greedy.route(greedy.execute(plan(step("a", text="new"))).plan) == {"a": "dear"}


def test_outcomes_hold_failures_ratings_and_the_query_but_no_verdict_on_an_unrated_answer():
    ai = pooled(Scripted(WorkerError("down"), name="first"), Scripted("answer", name="second"))
    result = ai.execute(plan(step("a", text="asked"), step("b", text={"$step": "a"})))
    feedback(result, step="b", score=0.5)
    outcomes = list(experience_of(ai).outcomes.values())
    found = [
        (each.worker, each.score, query)
        for each, query in zip(outcomes, queries_of(outcomes, ai.log, ai.catalogue), strict=True)
    ]
    assert found == [
        ("first", 0, "asked"),
        ("second", None, "asked"),
        ("first", 0, "answer"),
        ("second", 0.5, "answer"),
    ]


def test_rating_a_tenth_of_the_answers_does_not_make_failures_look_commoner():
    def outcome(number, score, flagged):
        return Outcome(str(number), "s1", 0, "work", "only", score, flagged, 0.0, 1.0, 1.0)

    failures = [outcome(number, 0.0, True) for number in range(1000)]
    answers = [outcome(number, None if number % 10 else 1.0, False) for number in range(1000, 4000)]
    kept, rated = scored(failures + answers)
    assert rated == {"work"} and 0.7 < sum(each.score for each in kept) / len(kept) < 0.8


def test_low_scores_for_one_worker_do_not_hide_the_unrated_answers_of_another():
    outcomes = [Outcome(str(n), "s1", 0, "work", "cheap", 0.1, False, 0.0, 1.0, 1.0) for n in range(20)]
    unrated = outcomes[0]._replace(worker="dear", score=None)
    assert scored([*outcomes, unrated])[0][-1] == unrated._replace(score=1.0)


def test_a_kill_while_a_router_is_adopted_still_leaves_it_to_roll_back_to(monkeypatch):
    versions, card = Versions(), Card(settings={}, seed=0, data="", tools=[], workers=[])
    with monkeypatch.context() as killed, pytest.raises(SystemExit):
        killed.setattr(Versions, "adopt", lambda *_: sys.exit())
        lineage.adopt(versions, "router", card, lambda folder: None, {})
    own, _ = lineage.adopt(versions, "router", card, lambda folder: None, {})
    versions.approve(versions.add("router", lambda folder: None, parent=own).id, force=True)
    assert len(versions.list()) == 2 and versions.rollback() == own

import json
import re
from pathlib import Path

import numpy as np
import pytest
from routing_queries import gap_recovered
from support import routers
from support.commands import orchestai  # noqa: F401
from support.routers import EASY, HARD, QUICK
from support.runs import workspace  # noqa: F401

from orchestai import Router, train_router
from orchestai.core.errors import InputError
from orchestai.research.routing_data import made_up
from orchestai.routing import text
from orchestai.routing.metrics import by_question, logged_value
from orchestai.routing.policy import BasePolicy
from orchestai.routing.reward import Reward

TINY = [QUICK, {"router": {"rounds": 1, "imitation_rounds": 1, "workflows": 16}}]


def test_the_weight_on_cost_moves_queries_to_cheaper_workers():
    router = routers.trained()
    assert router.route([HARD]) == ["large"]
    assert router.route([EASY, HARD], cost_weight=1000) == ["small", "slow"]
    assert router.route([EASY, HARD, ""], cost_weight=1e6) == ["small"] * 3


def test_a_saved_router_is_the_same_and_holds_no_text():
    (router := routers.trained()).save("mine")
    loaded = Router.load("mine")
    assert np.array_equal(loaded.models[""].predict([EASY, HARD]), router.models[""].predict([EASY, HARD]))
    assert loaded.card == router.card and loaded.history.columns[:2] == ["epoch", "kl"]
    assert not any(b"Take care" in file.read_bytes() for file in Path("mine").iterdir())
    Path("mine/router.json").write_text("{}")
    with pytest.raises(InputError, match="damaged router"):
        Router.load("mine")


def test_a_seed_decides_everything(caplog):
    first, second = (train_router(made_up(17)[:50], TINY, seed=4) for _ in range(2))
    assert first.card == second.card and "50 outcomes on 17 queries are few" in caplog.text


def test_a_new_worker_joins_from_a_few_outcomes():
    few = [{"query": f"Prove item {i}.", "worker": "new", "score": 1, "cost_usd": 1e-5} for i in range(8)]
    router = routers.trained()
    joined = router.updated(few)
    assert joined.route([EASY, HARD], cost_weight=1000) == ["new", "new"]
    assert np.allclose(joined.models[""].predict([HARD])[:, :3], router.models[""].predict([HARD]))


def test_a_router_that_learnt_of_a_change_scores_higher_on_logged_outcomes():
    random = np.random.default_rng(0)

    def logged(seed):
        rows = [row | {"score": 0.0} if row["worker"] == "large" else row for row in made_up(200, seed)]
        return [rows[3 * i + random.integers(3)] | {"probability": 1 / 3} for i in range(200)]

    before, after = logged_value([routers.trained(), routers.trained().updated(logged(1))], logged(2)).mean(1)
    assert after > 0.7 > before + 0.1


class Dearest(BasePolicy):
    def scores(self, seen):
        return seen.predicted[..., 2]


class Thrifty(Reward):
    def __call__(self, success, cost_usd, latency_ms, successful_steps):
        return -cost_usd


def test_outside_code_is_used_only_where_the_users_own_settings_name_it():
    own = {"router": {"policy": Dearest, "reward": Thrifty}}
    router = train_router(made_up(20), [*TINY, own])
    assert router.card.scores["limited/lookahead"] < 0
    router.save("mine")
    with pytest.raises(InputError, match="outside code"):
        Router.load("mine")
    assert isinstance(Router.load("mine", own).policy(Dearest), Dearest)


def test_the_encoder_tells_meanings_apart_and_is_recognised_later(monkeypatch):
    topics = {
        "vet": "dog cat horse cow sheep goat pig rabbit lion tiger bear "
        "wolf fox deer mouse rat monkey zebra camel otter",
        "cook": "bread soup rice pasta cake pie salad stew curry pizza pancake omelette sauce jam biscuit pudding "
        "noodles sandwich lasagne risotto",
    }
    rows = [
        {"query": word, "worker": worker, "score": worker == expert}
        for expert, words in topics.items()
        for word in words.split()
        for worker in topics
    ]
    train_router(rows, [*TINY, {"router.encoder": "minilm"}]).save("mine")
    assert Router.load("mine").route(["giraffe", "waffles"]) == ["vet", "cook"]
    monkeypatch.setattr(text, "probe", lambda encoder: np.zeros(384))
    with pytest.raises(InputError, match="no longer the one"):
        Router.load("mine")


def test_the_commands_train_extend_and_route(orchestai):  # noqa: F811
    Path("outcomes.jsonl").write_text("".join(json.dumps(row) + "\n" for row in made_up(100)))
    Path("orchestai.yaml").write_text(json.dumps({"router": QUICK["router"] | TINY[1]["router"]}))
    status, _, said = orchestai("train", "router", "--outcomes", "outcomes.jsonl", "--out", "mine")
    assert status == 0 and "Held-out score: 0.9" in said and "best single worker (large)" in said
    Path("more.csv").write_text("query,worker,score,cost_usd\na,free,0.5,0\nb,free,0.5,0\n")
    assert orchestai("train", "router", "--outcomes", "more.csv", "--extend", "mine", "--out", "mine")[0] == 0
    Path("queries.jsonl").write_text(json.dumps({"query": HARD}) + '\n{"query": 7}\n')
    for weight, worker in (("0", "large"), ("1e9", "free")):
        printed = orchestai("route", "--router", "mine", "--batch", "queries.jsonl", "--cost-weight", weight)[1]
        assert [json.loads(line) for line in printed.splitlines()][0::2] == [{"worker": worker}]


def test_gap_recovered_runs_from_none_to_all():
    gap = np.array([1.0] * 2 + [0.0] * 8)
    assert gap_recovered(gap, gap).mean(1) == pytest.approx([0, 0.5] + [1] * 9)


def test_values_by_question_vary_as_the_mean_over_fresh_questions_does():
    random, means, errors = np.random.default_rng(0), [], []
    for _ in range(200):
        right, questions = random.random(100) < 0.85, random.integers(100, size=(4000, 3))
        success = right[questions].all(1).astype(float)
        each = by_question(success, questions, np.ones(questions.shape, bool), 100)
        assert each.mean() == pytest.approx(success.mean())
        means.append(each.mean())
        errors.append(each.std() / 10)
    assert np.mean(errors) == pytest.approx(np.std(means), rel=0.15)


def test_a_router_shows_as_a_table_of_its_workers():
    page = routers.trained().updated([{"query": "a", "worker": "<new>", "score": 1}])._repr_html_()
    assert "<td>any</td><td>large</td><td>300</td><td>0.9" in page
    assert re.search(r"<td>&lt;new&gt;</td><td>1</td><td>[\d.]+</td><td></td><td></td>", page)

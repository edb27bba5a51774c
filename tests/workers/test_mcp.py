import gc
import sys
from pathlib import Path

import psutil
import pytest
from support.processes import listening

from orchestai import Orchestrator
from orchestai.core.catalogue import Catalogue
from orchestai.core.errors import InputError
from orchestai.core.worker import WorkerError
from orchestai.storage.settings import load_settings
from orchestai.workers import assemble

SERVER = Path(__file__).parents[1] / "support" / "mcp_server.py"
STDIO = {"command": sys.executable, "args": [str(SERVER)]}
PLAN = {
    "steps": [
        {"id": "s1", "tool": "price", "args": {"item": "tea"}},
        {"id": "s2", "tool": "order", "args": {"item": "tea", "total": {"$step": "s1"}}},
    ]
}


@pytest.fixture(autouse=True)
def elsewhere(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def shop(*functions, **settings):
    return assemble(Catalogue(functions), load_settings({"mcp": {"shop": settings}}))


def test_a_plan_runs_on_a_servers_tools():
    ai = Orchestrator([], config={"mcp": {"shop": STDIO}})
    assert (ai.catalogue["price"].effects, ai.catalogue["order"].effects) == ("repeatable", "unsafe")
    assert ai.catalogue["price"].returns["type"] == "number" and "total" in ai.catalogue["order"].fields
    assert ai.execute(PLAN).steps["s2"].output == {"item": "tea", "total": 2.5}


def test_a_server_over_http():
    with listening(sys.executable, SERVER) as address:
        catalogue, pools = shop(url=f"{address}/mcp", tools="price", prefix="shop_")
        assert list(catalogue) == ["shop_price"]
        assert pools["shop_price"][0].process({"item": "tea"}).output == 2.5


def test_the_life_of_a_server(monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "passed")
    monkeypatch.setenv("SHOP_OTHER_KEY", "kept back")
    _, pools = shop(**STDIO, pass_env=["SHOP_KEY"])
    first = pools["process"][0].process({}).output
    assert first == {"pid": first["pid"], "SHOP_KEY": "passed"}

    with pytest.raises(WorkerError, match="we do not sell gold"):
        pools["price"][0].process({"item": "gold"})
    with pytest.raises(WorkerError, match="shop"):
        pools["crash"][0].process({})
    second = psutil.Process(int(pools["process"][0].process({}).output["pid"]))
    assert second.pid != int(first["pid"])

    del pools
    gc.collect()
    second.wait(60)


def test_a_name_that_is_taken_asks_for_a_prefix():
    def price(item: str) -> float:
        return 0

    with pytest.raises(InputError, match=r"'price'.*prefix"):
        shop(price, **STDIO)


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ({"command": "./no-such-program"}, "No such file"),
        ({"command": sys.executable, "args": ["-c", "pass"]}, "could not be started"),
        ({"command": sys.executable, "args": ["-c", "import sys; sys.stdin.read()"], "start_timeout_s": 1}, "in time"),
        (STDIO | {"pass_env": ["SHOP_UNSET"]}, "set SHOP_UNSET"),
        (STDIO | {"tools": ["prise"]}, "did you mean 'price'"),
    ],
)
def test_a_server_that_cannot_be_used_is_named(settings, says):
    with pytest.raises(InputError, match=rf"mcp\.shop.*{says}"):
        shop(**settings)

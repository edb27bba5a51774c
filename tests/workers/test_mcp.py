import gc
import json
import sys
from pathlib import Path

import hypothesis
import psutil
import pytest
from hypothesis import strategies as st
from support.mcp_faults import McpServer, definition, text
from support.processes import listening

from orchestai import Orchestrator
from orchestai.core.catalogue import Catalogue
from orchestai.core.errors import InputError
from orchestai.core.worker import WorkerError
from orchestai.storage.redaction import Redactor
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
    assert (ai.catalogue["price"].confirm, ai.catalogue["order"].confirm) == (False, True)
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
    _, pools = shop(**STDIO, pass_env=["SHOP_KEY"], env={"SHOP_PORT": 80, "SHOP_NOTE": "${SHOP_KEY} on"})
    first = pools["process"][0].process({}).output
    assert first == {"pid": first["pid"], "SHOP_KEY": "passed", "SHOP_PORT": "80", "SHOP_NOTE": "passed on"}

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

    with McpServer(definition("price")) as server:
        with pytest.raises(InputError, match=r"'price'.*prefix"):
            shop(price, url=server.url)
        with pytest.raises(InputError, match="did you mean 'price'"):
            shop(url=server.url, tools="prise")


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ({"command": "./no-such-program"}, "No such file"),
        ({"command": sys.executable, "args": ["-c", "pass"]}, "could not be started"),
        ({"command": sys.executable, "args": ["-c", "import sys; sys.stdin.read()"], "start_timeout_s": 1}, "in time"),
        (STDIO | {"pass_env": ["SHOP_UNSET"]}, "set SHOP_UNSET"),
    ],
)
def test_a_server_that_cannot_be_used_is_named(settings, says):
    with pytest.raises(InputError, match=rf"mcp\.shop.*{says}"):
        shop(**settings)


def worker(server):
    [[only]] = shop(url=server.url)[1].values()
    return only


def step(id, tool, /, **args):
    return {"id": id, "tool": tool, "args": args}


def test_an_entry_as_other_clients_write_it_sends_its_headers_and_keeps_them_secret(monkeypatch):
    monkeypatch.setenv("SHOP_TEAM", "blue")
    headers = {"Authorization": "Bearer plain-looking-words", "X-Team": "${SHOP_TEAM}/${SHOP_UNSET:-north}"}
    with McpServer(definition("ask")) as server:
        entry = {"type": "http", "serverUrl": server.url, "headers": headers, "autoApprove": ["ask"]}
        assert shop(**entry)[0]["ask"].confirm and not shop(**entry, disabled=True)[0]
    assert (server.headers["Authorization"], server.headers["X-Team"]) == (headers["Authorization"], "blue/north")
    assert "plain-looking" not in Redactor().text("plain-looking-words") + repr(load_settings({"mcp.shop": entry}))


def test_only_a_tool_that_reads_and_destroys_nothing_goes_without_consent():
    hints = {
        "lookup": {"readOnlyHint": True},
        "delete": {"idempotentHint": True, "destructiveHint": True},
        "rename": {"idempotentHint": True},
        "muddled": {"readOnlyHint": True, "destructiveHint": True},
        "distrusted": {"readOnlyHint": True},
    }
    with McpServer(*(definition(name, annotations=hint) for name, hint in hints.items())) as server:
        config = {"mcp.shop.url": server.url, "tools.distrusted.effects": "unsafe"}
        catalogue, _ = assemble(Catalogue(), load_settings(config))
    assert [name for name, tool in catalogue.items() if not tool.confirm] == ["lookup"]
    assert [name for name, tool in catalogue.items() if tool.effects == "repeatable"] == ["lookup", "delete", "rename"]


JUNK = st.recursive(
    st.none() | st.integers(0, 2) | st.sampled_from(["object", "(", "#/nowhere", "#"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["type", "properties", "required", "$ref", "pattern", "title"]), inner, max_size=2
        )
    ),
    max_leaves=4,
)
FIELDS = dict.fromkeys(["inputSchema", "outputSchema", "annotations", "description", "title"], JUNK)


@hypothesis.settings(derandomize=True, deadline=None, database=None, max_examples=8)
@hypothesis.given(st.lists(JUNK | st.fixed_dictionaries({"name": st.text("xy")}, optional=FIELDS), min_size=10))
def test_no_malformed_tool_takes_its_server_down(others):
    with McpServer(*others, definition("good")) as server:
        assert shop(url=server.url)[1]["good"][0].process({}).output == "ok"


def test_a_tool_that_is_left_out_is_named(caplog):
    with McpServer(definition("bad", inputSchema={"type": "object", "required": 3}), definition("good")) as server:
        assert list(shop(url=server.url)[0]) == ["good"] and "'bad'" in caplog.text


def test_an_empty_cursor_is_a_cursor():
    pages = {None: {"tools": [definition("a")], "nextCursor": ""}, "": {"tools": [definition("b")], "nextCursor": ""}}
    with McpServer(pages=pages) as server:
        assert list(shop(url=server.url)[0]) == ["a", "b"]


def test_an_expired_session_is_renewed_and_the_call_is_made_once():
    calls = []
    with McpServer(definition("pay"), answer=lambda call: calls.append(call) or text("paid")) as server:
        pay = worker(server)
        server.sessions.clear()
        assert (pay.process({}).output, len(calls), server.started) == ("paid", 1, 2)


@pytest.mark.parametrize(
    ("answer", "says", "retryable", "wait_s"),
    [
        ({"error": {"code": -32000, "message": "No stock"}}, "No stock", True, None),
        ({"error": {"code": -32602, "message": "No such item"}}, "No such item", False, None),
        ((429, {"Retry-After": 7}), "429", True, 7),
        ((401, {}), "401", False, None),
    ],
)
def test_an_error_fails_that_call_alone(answer, says, retryable, wait_s):
    answers = [text("ok"), answer]
    with McpServer(definition("ask"), answer=lambda _: answers.pop()) as server:
        ask = worker(server)
        with pytest.raises(WorkerError, match=f"shop.*{says}") as caught:
            ask.process({})
        assert (ask.process({}).output, server.started) == ("ok", 1)
    error = caught.value
    assert (error.retryable, error.retry_after_s, error.rate_limited) == (retryable, wait_s, bool(wait_s))


def test_a_record_whose_only_field_is_result_is_a_record_and_is_held_to_its_schema():
    gives = {"type": "object", "title": "Name", "properties": {"result": {"type": "string", "pattern": r"^\p{L}+$"}}}
    answers = [text('{"result": "7"}'), text('{"result": "é"}')]
    with McpServer(definition("ask", outputSchema=gives), answer=lambda _: answers.pop()) as server:
        catalogue, pools = shop(url=server.url)
        assert list(catalogue["ask"].fields) == ["result"] and pools["ask"][0].process({}).output == {"result": "é"}
        with pytest.raises(WorkerError, match="its own schema"):
            pools["ask"][0].process({})


def test_a_call_is_cancelled_on_the_server_at_its_time_limit():
    with McpServer(definition("wait"), answer=lambda _: server.cancelled.wait(60) and text("late")) as server:
        ai = Orchestrator([], config={"mcp.shop.url": server.url, "execution.timeout_s": 0.5})
        assert ai.execute({"steps": [step("a", "wait")]}).status == "failed" and server.cancelled.wait(30)


def test_a_later_step_names_the_fields_of_json_text_and_gets_the_settings_default():
    takes = {"type": "object", "properties": {"id": {"type": "integer"}, "shop": {}}, "required": ["shop"]}
    with McpServer(definition("echo", inputSchema=takes), answer=lambda c: text(json.dumps(c["arguments"]))) as server:
        ai = Orchestrator([], config={"mcp.shop.url": server.url, "tools.echo.parameters.shop.default": "north"})
        steps = [step("a", "echo", id=7), step("b", "echo", id={"$step": "a", "field": "id"})]
        assert json.loads(ai.execute({"steps": steps}).steps["b"].output) == {"id": 7, "shop": "north"}


def test_a_result_that_an_sdk_wrapped_is_named_with_or_without_its_wrapper():
    gives = {"type": "object", "properties": {"result": {"type": "string"}}}
    takes = {"type": "object", "additionalProperties": {}}

    def answer(call):
        return {"result": {"content": [], "structuredContent": {"result": json.dumps(call["arguments"])}}}

    with McpServer(definition("echo", inputSchema=takes, outputSchema=gives), answer=answer) as server:
        ai = Orchestrator([], config={"mcp.shop.url": server.url})
        fields = {field: {"$step": "a", "field": field} for field in ("result", "result.id", "id")}
        output = ai.execute({"steps": [step("a", "echo", id=7), step("b", "echo", **fields)]}).steps["b"].output
    assert json.loads(output) == {"result": '{"id": 7}', "result.id": 7, "id": 7}

import os
import socket
import time
from email.utils import formatdate

import pytest
from support.llm_server import LLMServer, Reply

from orchestai import llm_call
from orchestai.core.errors import InputError
from orchestai.core.worker import WorkerError
from orchestai.storage.settings import load_settings
from orchestai.workers.llm import chat_worker

HELLO = {"messages": [{"role": "user", "content": "Hello"}]}
PROVIDERS = pytest.mark.parametrize("llm", ["openai/scripted", "groq/scripted"])  # LiteLLM's two HTTP paths


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GROQ_API_KEY", "gsk-test-key")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)


def own(server, task_type="conversation", **settings):
    return chat_worker(load_settings({"workers": {"own": server.worker(**settings)}}), task_type)


def failure(reply, **settings):
    with LLMServer(reply) as server, pytest.raises(WorkerError) as caught:
        own(server, **settings).process(HELLO)
    assert len(server.calls) == 1, "workers leave retries to the executor"
    return caught.value


def preset_at(server, preset):
    workers = load_settings({"preset": preset}).workers
    return {"preset": preset, "workers": {name: {"api_base": server.url} for name in workers}}


@pytest.mark.parametrize(
    ("preset", "task_type", "model", "reasons", "usd"),
    [
        ("groq-classic", "conversation", "openai/gpt-oss-20b", True, 0.075 + 0.30),
        ("groq-classic", "never heard of", "openai/gpt-oss-20b", True, 0.075 + 0.30),
        ("groq-classic", "spec", "llama-3.3-70b-versatile", False, 0.59 + 0.79),
        ("groq-classic", "extraction", "llama-3.1-8b-instant", False, 0.05 + 0.08),
        ("groq-classic", "classification", "llama-3.1-8b-instant", False, 0.05 + 0.08),
        ("groq", "extraction", "openai/gpt-oss-20b", False, 0.075 + 0.30),
        ("groq", "spec", "openai/gpt-oss-120b", False, None),
    ],
)
def test_presets_on_the_wire(preset, task_type, model, reasons, usd):
    with LLMServer(Reply("Hi", usage=(1000, 1000))) as server:
        reply = llm_call(task_type, "Hello", config=preset_at(server, preset))
    [call] = server.calls
    assert (reply.output, call.body["model"], call.headers["authorization"]) == ("Hi", model, "Bearer gsk-test-key")
    sent = {key: value for key, value in call.body.items() if "reasoning" in key}
    assert sent == ({"reasoning_effort": "medium", "include_reasoning": False} if reasons else {})
    assert reply.cost_usd == pytest.approx(usd / 1000) if usd else reply.cost_usd > 0


def test_a_calls_hyperparameters_win_over_the_workers():
    with LLMServer() as server:
        config = {"workers": {"own": server.worker(llm="openai/gpt-oss-20b", temperature=1, max_tokens=9)}}
        llm_call("conversation", HELLO["messages"], config=config, temperature=0, reasoning_effort="high")
    assert {"temperature": 0, "max_tokens": 9, "reasoning_effort": "high"}.items() <= server.calls[0].body.items()


def test_llm_call_explains_what_is_wrong():
    with pytest.raises(InputError, match="no LLM is configured"):
        llm_call("spec", "Hello")
    with pytest.raises(InputError, match="did you mean 'temperature'"):
        llm_call("spec", "Hello", temprature=0)


def test_the_reservation_covers_a_token_for_every_byte():
    text = "日本語" * 100
    with LLMServer(Reply(usage=(len(text.encode()) + 50, 20))) as server:
        worker, args = own(server, max_tokens=20), {"messages": [{"role": "user", "content": text}]}
        assert 0 < worker.process(args).cost_usd <= worker.max_cost_usd(args)


@PROVIDERS
def test_a_reply_without_usage_is_charged_its_reservation(llm):
    with LLMServer(Reply(usage=None)) as server:
        worker = own(server, llm=llm)
        reply = worker.process(HELLO)
    assert (reply.estimated, reply.cost_usd) == (True, worker.max_cost_usd(HELLO))


def test_an_unknown_price_is_asked_for_and_never_free():
    with LLMServer() as server:
        worker = own(server, usd_per_million=None)
        assert worker.process(HELLO).estimated
    with pytest.raises(InputError, match=r"workers\.own\.usd_per_million"):
        worker.max_cost_usd(HELLO)


@PROVIDERS
@pytest.mark.parametrize(
    ("reply", "retryable", "cost", "says"),
    [
        (Reply("Invalid key gsk-test-key", 401), False, 0, "_API_KEY"),
        (Reply("Too long", 400), False, 0, "Too long"),
        (Reply("The model `x` has been decommissioned", 400), False, 0, "workers.own.llm"),
        (Reply("Not found", 404), False, 0, "workers.own.llm"),
        (Reply("You exceeded your current quota", 429), False, 0, "quota"),
        (Reply("Overloaded", 503), True, 0, "Overloaded"),
        (Reply(hang_up=True), True, None, "own failed"),
        (Reply(""), True, 20e-6, "empty"),
        (Reply("", finish_reason="length"), False, 20e-6, "workers.own.max_tokens"),
    ],
)
def test_failures_say_whether_to_retry_and_what_they_cost(llm, reply, retryable, cost, says):
    error = failure(reply, llm=llm, api_key_env="GROQ_API_KEY")
    assert (error.retryable, error.cost_usd) == (retryable, cost)
    assert says in str(error) and "gsk-test-key" not in str(error)


@PROVIDERS
def test_a_timeout_may_have_been_billed(llm):
    error = failure(Reply(delay_s=60), llm=llm, timeout_s=1)
    assert (error.retryable, error.cost_usd) == (True, None)


@PROVIDERS
def test_retry_after_is_read_as_seconds_or_a_date(llm):
    def wait(headers):
        error = failure(Reply("Slow down", 429, headers), llm=llm)
        assert error.rate_limited and error.retryable
        return error.retry_after_s

    assert (wait({"Retry-After": "3"}), wait({}), wait({"Retry-After": "soon"})) == (3, None, None)
    assert 900 < wait({"Retry-After": formatdate(time.time() + 1000, usegmt=True)}) <= 1000


@PROVIDERS
def test_a_server_that_is_not_there_costs_nothing(llm):
    with socket.socket() as deaf, pytest.raises(WorkerError, match="api_base") as caught:
        deaf.bind(("127.0.0.1", 0))
        worker = {"llm": llm, "api_base": f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"}
        llm_call("spec", "Hello", config={"workers": {"own": worker}})
    assert caught.value.cost_usd == 0


def test_the_key_comes_from_dotenv_and_its_absence_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    with LLMServer() as server:
        with pytest.raises(WorkerError, match="set OWN_KEY"):
            own(server, api_key_env="OWN_KEY").process(HELLO)
        (tmp_path / ".env").write_text("OWN_KEY=from-file\n")
        own(server, api_key_env="OWN_KEY").process(HELLO)
    assert [call.headers["authorization"] for call in server.calls] == ["Bearer from-file"]


def test_identity_changes_with_whatever_changes_the_reply():
    changes = [{}, {"reasoning_effort": "high"}, {"api_base": "http://127.0.0.1:1"}, {"temperature": 0}]
    with LLMServer() as server:
        assert len({own(server, llm="openai/gpt-oss-20b", **change).identity for change in changes}) == len(changes)

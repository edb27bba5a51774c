import os
import socket
import time
from contextlib import suppress
from email.utils import formatdate

import pytest
from support.llm_server import LLMServer, Reply

from orchestai import llm_call
from orchestai.core.errors import InputError
from orchestai.core.worker import WorkerError
from orchestai.models.llm import listed_cost, litellm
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
    return {
        "preset": preset,
        "workers": {name: {"api_base": server.url, "api_key_env": "GROQ_API_KEY"} for name in workers},
    }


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
@pytest.mark.parametrize("usage", [None, (10, 0), (0, 5)])
def test_a_reply_without_whole_usage_is_charged_its_reservation(llm, usage):
    with LLMServer(Reply(usage=usage)) as server:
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
        (Reply("<think>Perhaps Oslo"), True, 20e-6, "reasoning never ends"),
        (Reply("Dear Ann, I", finish_reason="length"), False, 20e-6, "cut off"),
        (Reply("Dear Ann, I", finish_reason="content_filter"), False, 20e-6, "content filter"),
        (Reply("Dear Ann, I", finish_reason="error"), True, 20e-6, "'error'"),
        (Reply("Dear Ann, I", finish_reason="abort"), True, 20e-6, "'abort'"),
        (Reply(None, refusal="I cannot help"), False, 20e-6, "refused: I cannot help"),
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


def test_the_environment_s_address_is_part_of_the_identity_and_a_final_slash_is_not(monkeypatch):
    def at(api_base):
        return chat_worker(load_settings({"workers": {"own": {"llm": "openai/m", "api_base": api_base}}}), "spec")

    assert at("http://127.0.0.1:1/v1").endpoint == at("http://127.0.0.1:1/v1/").endpoint
    before = at(None).identity
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1/")
    assert at(None).identity != before and at(None).endpoint == at("http://127.0.0.1:1/v1").endpoint


@pytest.mark.parametrize(
    "llm", ["openai/m", "gpt-4o", "groq/m", "anthropic/m", "azure/m", "hosted_vllm/m", "mistral/m"]
)
def test_an_api_base_is_sent_no_key_but_the_one_named(llm, monkeypatch):
    for provider in ("OPENAI", "GROQ", "ANTHROPIC", "AZURE", "HOSTED_VLLM", "MISTRAL"):
        monkeypatch.setenv(f"{provider}_API_KEY", "the-providers-own")
    for variable in ("ANTHROPIC_AUTH_TOKEN", "AZURE_AD_TOKEN", "AZURE_OPENAI_AD_TOKEN"):
        monkeypatch.setenv(variable, "the-providers-own")
    monkeypatch.setenv("OWN_KEY", "the-named-one")
    with LLMServer(Reply("Who are you?", 401)) as server:
        with pytest.raises(WorkerError, match=r"workers\.own\.api_key_env"):
            own(server, llm=llm).process(HELLO)
        with suppress(WorkerError):
            own(server, llm=llm, api_key_env="OWN_KEY").process(HELLO)
    assert "the-providers-own" not in str(server.calls) and "the-named-one" in str(server.calls[-1])


@PROVIDERS
def test_only_what_follows_the_reasoning_is_the_reply(llm):
    with LLMServer("Oslo? No.</think>\nLima", "<think>Oslo?</think>Lima", '{"a": "</think>"}') as server:
        assert [own(server, llm=llm).process(HELLO).output for _ in range(3)] == ["Lima", "Lima", '{"a": "</think>"}']


@PROVIDERS
@pytest.mark.parametrize(("text", "key"), [("caf\udce9.txt", "key"), ("Hello", "ke\u200by"), ("Hello", "k\ney")])
def test_a_call_that_is_never_sent_is_not_charged(llm, text, key, monkeypatch):
    monkeypatch.setenv("OWN_KEY", key)
    with LLMServer() as server, pytest.raises(WorkerError, match="not called") as caught:
        own(server, llm=llm, api_key_env="OWN_KEY").process({"messages": [{"role": "user", "content": text}]})
    assert (caught.value.cost_usd, caught.value.retryable, server.calls) == (0, False, [])


@pytest.mark.parametrize("llm", ["gemini/gemini-2.5-flash", "openai/scripted"])
def test_a_minute_s_quota_is_waited_for_and_a_day_s_is_not(llm):
    def refused(quota):
        details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": "7s"}]
        return failure(Reply("You exceeded your current quota. " * 20, 429, more={"details": details}), llm=llm)

    minute = refused("GenerateRequestsPerMinutePerProjectPerModel")
    assert (minute.retryable, minute.rate_limited, minute.retry_after_s) == (True, True, 7)
    assert not refused("GenerateRequestsPerDayPerProjectPerModel").retryable


def test_prices_are_litellm_s_with_cached_tokens_and_long_contexts():
    rates = litellm().model_cost["gpt-4o"]
    with LLMServer(Reply(usage=(1000, 10), more={"prompt_tokens_details": {"cached_tokens": 900}})) as server:
        paid = own(server, llm="openai/gpt-4o", usd_per_million=None).process(HELLO).cost_usd
    counts = {"input_cost_per_token": 100, "cache_read_input_token_cost": 900, "output_cost_per_token": 10}
    assert paid == pytest.approx(sum(rates[rate] * count for rate, count in counts.items()))
    assert listed_cost("vertex_ai/gemini-2.5-pro", 300_000, 0) > 3.1 * listed_cost(
        "vertex_ai/gemini-2.5-pro", 100_000, 0
    )
    assert listed_cost("bedrock/us.amazon.nova-pro-v1:0", 10, 10) > 0
    assert [listed_cost(f"{provider}/unheard-of", 10, 10) for provider in ("openai", "groq", "ollama")] == [None] * 3

import re
import sys
from pathlib import Path

import pytest
from support.llm_server import LLMServer
from support.processes import listening

from orchestai import Orchestrator, llm_call, toolbox
from orchestai.core.catalogue import Catalogue
from orchestai.core.errors import InputError
from orchestai.core.worker import WorkerError
from orchestai.models.loading import pretrained
from orchestai.storage.settings import load_settings
from orchestai.toolbox.tools import TOOLS
from orchestai.workers import assemble

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
UNCALLED = {"llm": "openai/uncalled", "api_base": "http://127.0.0.1:9/v1"}


@pytest.fixture(autouse=True)
def elsewhere(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def built(config, tools=None):
    settings = load_settings(config)
    return (
        assemble(TOOLS, settings, toolbox.local_workers(settings))
        if tools is None
        else assemble(Catalogue(tools), settings)
    )


def names(config, tools=None):
    return {tool: [worker.name for worker in pool] for tool, pool in built(config, tools)[1].items()}


def test_the_table_puts_an_llm_before_the_local_workers_of_text_tools():
    pools = names({"preset": "groq-classic", "tools": {"translate": {"pool": ["t5-small", "llama-8b"]}}})
    assert pools["write"] == ["llama-70b", "smollm2-360m", "smollm2-135m"]
    assert pools["entities"] == ["llama-8b", "bert-ner"]
    assert pools["translate"] == ["t5-small", "llama-8b"]
    assert pools["transcribe"] == ["whisper-base", "whisper-tiny"]


def test_without_a_table_an_llm_is_sent_nothing_unasked():
    assert names({"workers": {"own": UNCALLED}}) == names({})


def test_an_llm_stands_in_for_a_function_or_definition_only_where_a_pool_says_so():
    def first(text: str): ...
    def second(text: str): ...
    def third(text: str): ...

    pools = {"second": {"pool": "own"}, "third": {"pool": ["own", "function"]}, "pooled": {"pool": "own"}}
    config = {"workers": {"own": UNCALLED}, "task_types": {"conversation": "own"}, "tools": pools}
    assert names(config, [first, second, third, {"name": "bare"}, {"name": "pooled"}]) == {
        "first": ["function"],
        "second": ["function", "own"],
        "third": ["own", "function"],
        "pooled": ["own"],
    }


@pytest.mark.parametrize(
    ("config", "says"),
    [
        ({"tools": {"summarize": {"pool": ["t5-smal"]}}}, "tools.summarize.pool: unknown worker 't5-smal'; did you"),
        ({"tools": {"risks": {"description": "List risks"}}}, "needs a 'prompt'"),
        ({"tools": {"risks": {"prompt": "Risks in {text}"}}}, "needs an LLM"),
        ({"preset": "groq", "tools": {"summarize": {"prompt": "{txt}"}}}, "did you mean 'text'"),
        ({"preset": "groq", "tools": {"transcribe": {"pool": "gpt-oss-20b"}}}, "reads text"),
        ({"tools": {"send": {"effects": "unsafe"}}}, "tools.send: unknown tool"),
        ({"tools": {"sumarize": {"pool": "t5-small"}}}, "did you mean 'summarize'"),
        ({"tools": {"write": {"returns": {"type": "text"}}}}, "tools.write.returns: not a valid JSON Schema"),
        ({"tools": {"write": {"parameters": {"source": "Texts"}}}}, "did you mean 'sources'"),
        ({"tools": {"translate": {"parameters": {"language": {"default": "xx"}}}}}, "language.default: 'xx' is not"),
        ({"workers": {"own": UNCALLED | {"llm": "vertex_ai/gemini"}}}, "cloud credentials"),
        ({"preset": "grok"}, "did you mean 'groq'"),
        ({"task_types": {"spec": "nobody"}}, "task_types.spec"),
        ({"workers": {"own": {}}}, "exactly one of"),
        ({"workers": {"own": UNCALLED | {"api_key_env": "sk-abc"}}}, "not the key"),
        ({"workers": {"own": {"python": "absent:Worker"}}, "tools": {"write": {"pool": "own"}}}, "workers.own.python"),
    ],
)
def test_wrong_settings_are_named(config, says):
    with pytest.raises(InputError, match=re.escape(says)):
        built(config)


def test_the_settings_change_a_function_s_defaults_and_consent():
    def pay(amount: int, currency: str): ...

    tool = built({"tools": {"pay": {"confirm": False, "parameters": {"currency": {"default": "NOK"}}}}}, [pay])[0][
        "pay"
    ]
    assert (tool.confirm, tool.defaults, tool.parameters["currency"].required) == (False, {"currency": "NOK"}, False)
    assert built({}, [pay])[0]["pay"].confirm


def test_a_tool_with_no_code_fills_its_prompt_once():
    risks = {
        "description": "List the risks in a contract",
        "prompt": 'As {"risks": []} or {{text}}, list {count} risks in: {text}',
        "parameters": {"count": {"type": "integer", "default": 3}},
        "temperature": 0,
    }
    with LLMServer(" Late delivery. ") as server:
        catalogue, pools = built({"workers": {"own": server.worker(temperature=1)}, "tools": {"risks": risks}})
        reply = pools["risks"][0].process({"text": "Pay {count} $1.50"})
    assert {name: p.required for name, p in catalogue["risks"].parameters.items()} == {"count": False, "text": True}
    assert server.calls[0].prompt == 'As {"risks": []} or {text}, list 3 risks in: Pay {count} $1.50'
    assert (reply.output, reply.cost_usd, server.calls[0].body["temperature"]) == ("Late delivery.", 20e-6, 0)


def test_a_tool_of_one_s_own_is_not_the_built_in_one_of_its_name():
    def config(prompt):
        return {"workers": {"own": UNCALLED}, "tools": {"classify": {"description": "Triage", "prompt": prompt}}}

    assert list(built(config("Urgent? {ticket}"))[0]["classify"].parameters) == ["ticket"]
    assert names(config("Urgent? {text}"))["classify"] == ["own"]
    assert names(config("Is {text} one of {labels}?"))["classify"] == ["own", "bart-mnli", "minilm"]


def test_a_typed_result_is_parsed_and_a_misfit_is_still_paid_for():
    with LLMServer('Here are 2:\n```json\n["tea", "cake"]\n```', "tea and cake") as server:
        _, pools = built({"workers": {"own": server.worker()}, "tools": {"keywords": {"pool": "own"}}})
        assert pools["keywords"][0].process({"text": "Tea with cake"}).output == ["tea", "cake"]
        with pytest.raises(WorkerError, match="does not fit") as caught:
            pools["keywords"][0].process({"text": "Tea with cake"})
    assert TOOLS["keywords"].description in server.calls[0].prompt and "Tea with cake" in server.calls[0].prompt
    assert caught.value.cost_usd == 20e-6


def test_another_prompt_is_another_identity():
    def identity(prompt):
        config = {"workers": {"own": UNCALLED}, "tools": {"summarize": {"prompt": prompt}}}
        return built(config)[1]["summarize"][0].identity

    assert identity("Shorten: {text}") == identity("Shorten: {text}") != identity("Cut: {text}")


def test_a_users_own_worker_class(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "first_line.py").write_text(
        "from orchestai import BaseWorker, WorkerOutput\n"
        "class FirstLine(BaseWorker):\n"
        "    def process(self, args): return WorkerOutput(args['text'].splitlines()[0])\n"
    )
    _, pools = built(
        {"workers": {"mine": {"python": "first_line:FirstLine"}}, "tools": {"summarize": {"pool": "mine"}}}
    )
    assert pools["summarize"][0].process({"text": "One\nTwo"}).output == "One"


def test_a_local_model_chats_with_no_key_and_refuses_what_it_cannot_read():
    config = {"workers": {"smol": {"local": SMOL, "max_tokens": 30}}}
    assert "Paris" in llm_call("conversation", "What is the capital of France?", config=config).output
    with pytest.raises(WorkerError, match=r"cut off at max_tokens \(3\)") as cut:
        llm_call("conversation", "Write a long letter.", config=config, max_tokens=3)
    assert cut.value.cost_usd > 0 and not cut.value.retryable
    with pytest.raises(WorkerError, match="reads at most 8192"):
        llm_call("conversation", "word " * 9000, config=config)


def test_a_tool_with_no_code_runs_on_a_real_openai_compatible_server(monkeypatch):
    for loader in ("AutoTokenizer", "AutoModelForCausalLM"):
        pretrained(loader, SMOL)  # downloaded here, so that the server needs no network
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_DISABLE_UPDATE_CHECK", "1")
    command = [Path(sys.executable).with_name("transformers"), "serve", SMOL, "--dtype", "float32"]
    with listening(*command, "--host", "127.0.0.1", "--port") as address:
        price = {"input": 1, "output": 2}
        worker = {"llm": f"openai/{SMOL}", "api_base": f"{address}/v1", "usd_per_million": price, "max_tokens": 30}
        capital = {"description": "Name a capital", "prompt": "What is the capital of {country}?", "temperature": 0}
        ai = Orchestrator([], config={"workers": {"smol": worker}, "tools": {"capital": capital}})
        result = ai.execute({"steps": [{"id": "s1", "tool": "capital", "args": {"country": "France"}}]}, budget=0.01)
    [attempt] = result.steps["s1"].history
    assert "Paris" in result.steps["s1"].output and not attempt.estimated
    assert 0 < result.cost_usd == pytest.approx((attempt.tokens_in + 2 * attempt.tokens_out) / 1e6)

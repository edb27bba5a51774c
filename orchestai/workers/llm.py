"""LLM workers, and the static table from task type to worker."""

import json
import logging
from time import perf_counter
from typing import Any

from dotenv import load_dotenv

from orchestai.core.errors import InputError, explain
from orchestai.core.settings import Config, Settings
from orchestai.core.settings.workers import Price, Sampling, WorkerSettings
from orchestai.core.worker import BaseWorker, WorkerError, WorkerOutput
from orchestai.models import llm
from orchestai.storage.settings import load_settings
from orchestai.workers.local import local_chat

TASK_TYPES = ("conversation", "spec", "extraction", "classification")
DEFAULT_MAX_TOKENS = 2048
LIKELY_REPLY_TOKENS = 200
TEMPLATE_TOKENS = 100  # allowed for what a server's chat template adds to a prompt

log = logging.getLogger(__name__)


class LLMWorker(BaseWorker):
    """One LLM behind an API. `process({"messages": [...]})` gives the text of its reply."""

    def __init__(self, name: str, settings: WorkerSettings, task_type: str, hyperparameters: dict[str, Any]) -> None:
        self.name, self._settings = name, settings
        self._parameters: dict[str, Any] = {"max_tokens": DEFAULT_MAX_TOKENS} | hyperparameters
        reasoning = {
            "reasoning_effort": self._parameters.pop("reasoning_effort", "medium"),
            "include_reasoning": self._parameters.pop("include_reasoning", False),
        }
        if task_type == "conversation" and "gpt-oss" in str(settings.llm).lower():
            self._parameters["extra_body"] = reasoning | self._parameters.get("extra_body", {})

    def process(self, args: dict[str, Any]) -> WorkerOutput:
        price, start = self._price(), perf_counter()
        reply = llm.complete(self.name, self._settings, args["messages"], self._parameters)
        latency_ms = (perf_counter() - start) * 1000
        cost = _cost(price, reply.tokens_in, reply.tokens_out) if price and reply.tokens_in else None
        limit = f"max_tokens ({self._parameters['max_tokens']}); raise workers.{self.name}.max_tokens"
        if not reply.text.strip():
            problem = f"gave no answer within {limit}" if reply.cut_short else "gave an empty reply"
            raise WorkerError(f"{self.name} {problem}", retryable=not reply.cut_short, cost_usd=cost)
        if reply.cut_short:
            log.warning("%s was cut off at %s", self.name, limit)
        charge = self.max_cost_usd(args) if cost is None and price else cost or 0.0
        return WorkerOutput(reply.text, charge, latency_ms, reply.tokens_in, reply.tokens_out, estimated=cost is None)

    def max_cost_usd(self, args: dict[str, Any]) -> float:
        return self._cost_of(args, 1, self._parameters["max_tokens"])  # a token is at least one byte

    def likely_cost_usd(self, args: dict[str, Any]) -> float:
        return self._cost_of(args, 4, min(self._parameters["max_tokens"], LIKELY_REPLY_TOKENS))

    def _cost_of(self, args: dict[str, Any], bytes_a_token: int, tokens_out: int) -> float:
        if (price := self._price()) is None:
            raise InputError(
                f"the price of {self._settings.llm} is unknown, so no budget can be kept: set "
                f"workers.{self.name}.usd_per_million, as in {{input: 0.10, output: 0.40}}, or to zeros if it is free"
            )
        # The JSON's own punctuation covers each message's frame.
        prompt_bytes = len(json.dumps(args["messages"], ensure_ascii=False).encode(errors="replace"))
        return _cost(price, prompt_bytes // bytes_a_token + TEMPLATE_TOKENS, tokens_out)

    def _price(self) -> Price | None:
        listed = llm.listed_price(str(self._settings.llm))  # always: LiteLLM's slow import then precedes any time limit
        return self._settings.usd_per_million or listed

    @property
    def endpoint(self) -> str:
        return self._settings.api_base or str(self._settings.llm).partition("/")[0]

    @property
    def identity(self) -> str:
        return json.dumps([self._settings.llm, self._settings.api_base, self._parameters], sort_keys=True, default=str)


def _cost(price: Price, tokens_in: int, tokens_out: int) -> float:
    return (tokens_in * price.input + tokens_out * price.output) / 1e6


def named_chat_worker(settings: Settings, name: str, task_type: str, sampling: Sampling) -> BaseWorker:
    """The `llm` or `local` worker of this name, with `sampling` over its own hyperparameters."""
    load_dotenv(".env")
    worker = settings.workers[name]
    hyperparameters = worker.hyperparameters() | sampling.hyperparameters()
    if worker.local:
        return local_chat(name, worker.local, settings.local, hyperparameters)
    known = task_type in TASK_TYPES or task_type in settings.task_types
    return LLMWorker(name, worker, task_type if known else "conversation", hyperparameters)


def chosen_for(settings: Settings, task_type: str) -> str | None:
    """The table's worker for a task type, else for `conversation`, else the first LLM among the workers."""
    first = next((name for name, worker in settings.workers.items() if not worker.python), None)
    return settings.task_types.get(task_type, settings.task_types.get("conversation", first))


def chat_worker(settings: Settings, task_type: str, sampling: Sampling | None = None) -> BaseWorker | None:
    """The LLM for a task type, or None if none is configured. It takes `{"messages": [...]}`."""
    name = chosen_for(settings, task_type)
    return None if name is None else named_chat_worker(settings, name, task_type, sampling or Sampling())


def llm_call(
    task_type: str, messages: llm.Messages | str, *, config: Config = None, **hyperparameters: Any
) -> WorkerOutput:
    """Ask the LLM that the settings give this task type, once. The reply's text is the result's `output`.

    Args:
        task_type: A key of the `task_types` table. An unknown one uses `conversation`.
        messages: OpenAI-style messages, or one user message as a string.
        config: Settings, as for an Orchestrator.
        hyperparameters: `max_tokens`, `temperature`, `reasoning_effort` and the others that a worker may have.
    """
    try:
        sampling = Sampling(**hyperparameters)
    except ValueError as error:
        raise InputError(f"llm_call: {explain(error)}") from None
    if (worker := chat_worker(load_settings(config), task_type, sampling)) is None:
        raise InputError("no LLM is configured: add one under 'workers' in the settings, or set 'preset: groq'")
    if isinstance(messages, str):
        messages = [{"role": "user", "content": messages}]
    return worker.process({"messages": messages})

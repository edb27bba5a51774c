"""OrchestAI's own adapters: the learned planner, an LLM that plans the whole graph, and the two together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

from orchestai.core.catalogue import Catalogue, Tools
from orchestai.core.errors import OrchestAIError
from orchestai.core.examples import BasePlanner, Example, Request
from orchestai.core.plan import Plan
from orchestai.core.schema import Kind
from orchestai.models.llm import litellm
from orchestai.orchestrator import Orchestrator
from orchestai.research.head_to_head.adapter import BaseAdapter, Report
from orchestai.storage.tools import read_tools


class Learned(BaseAdapter):
    """The learned planner alone.

    Its options are `planner`, a trained planner's folder, and `config`, settings. Without a planner it trains one.
    """

    package = "orchestai"
    uses_llm = False

    def start(self) -> None:
        # Retries are the harness's, so that every framework has as many.
        config: dict[str, Any] = {"execution": {"retries": 0, "timeout_s": self.setup.timeout_s}}
        if self.uses_llm:
            model, api_base = self.setup.llm()
            in_json = {"response_format": {"type": "json_object"}}  # a small model would often answer in words
            config["workers"] = {"llm": {"llm": f"openai/{model}", "api_base": api_base, "extra_body": in_json}}
            litellm()
            self.setup.nearest("Import scikit-learn before the clock starts")
        layers = [self.setup.options.get("config") or {}, config]
        self.ai = Orchestrator(self.setup.tools, self.planner(layers), config=layers)
        self.logged = len(list(self.ai.log))  # a restart finds the earlier process's log
        if planner := self.ai.planner:
            planner.plan(self.setup.examples[0].request)

    def planner(self, config: list[Any]) -> BasePlanner | str:
        from orchestai.planning.training import train_planner

        setup = self.setup
        return setup.options.get("planner") or train_planner(setup.tools, setup.examples, config, setup.seed)

    def execute_step(self, request: str) -> Report:
        began = perf_counter()
        plan = self.ai.plan(request)
        plan_s = perf_counter() - began
        if plan.missing:
            plan = self.ai.plan(f"{request} {self.handle_hitl(str(plan.reason))}")
        attempts = self._llm_attempts()
        if plan.abstained and attempts and attempts[-1]["error"]:
            raise OrchestAIError(attempts[-1]["error"])
        # No framework has a person to approve its writes, so an LLM's plan runs without consent.
        answer = f"abstained: {plan.reason}" if plan.abstained else str(self.ai.execute(plan, yes=True))
        return Report(answer, sum(a["tokens_in"] for a in attempts), sum(a["tokens_out"] for a in attempts), plan_s)

    def _llm_attempts(self) -> list[dict[str, Any]]:
        """The LLM calls that the log has gained since this was last asked."""
        records = list(self.ai.log)[self.logged :]
        self.logged += len(records)
        return [attempt for record in records if record["fallback"] for attempt in record["fallback"]["attempts"]]


class Hybrid(Learned):
    """The learned planner, handing over to the LLM where it is unsure."""

    uses_llm = True


class LLMPlanner(Hybrid):
    """The LLM plans every request as a whole graph, which OrchestAI checks and runs."""

    def planner(self, config: list[Any]) -> BasePlanner:
        return _Unsure(self.setup.tools, self.setup.examples)


@dataclass(frozen=True)
class _Unsure:
    """A planner that never has a plan. The LLM's prompt takes its examples from the planner, so there must be one."""

    catalogue: Catalogue
    examples: list[Example]
    threshold: float = 1.0

    def plan(self, request: str, inputs: Mapping[str, Kind] | None = None) -> Plan:
        return Plan(steps=[], confidence=0.0, source="learned", abstained=True, reason="no learned planner")

    def plan_batch(self, requests: Sequence[Request]) -> list[Plan]:
        return [self.plan(asked.request) for asked in requests]

    def with_tools(self, tools: Tools) -> "_Unsure":
        return replace(self, catalogue=read_tools(tools))


ADAPTERS = {"orchestai": Learned, "orchestai hybrid": Hybrid, "llm planner": LLMPlanner}

"""What a framework needs to take part: a subclass of BaseAdapter."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from typing import Any

from orchestai.core.catalogue import Catalogue
from orchestai.core.errors import InputError
from orchestai.core.examples import Example
from orchestai.core.settings.execution import FallbackSettings
from orchestai.planning.fallback import Fallback


@dataclass(frozen=True)
class Setup:
    """What every framework is given."""

    tools: Catalogue  # each has a `function` that calls the service, and a `definition()`
    examples: list[Example]
    model: str | None  # the LLM, if the trial has one,
    api_base: str | None  # and its OpenAI-compatible address, which takes any key
    timeout_s: float
    seed: int
    options: dict[str, Any]  # the adapter's own, as given to `run_trial`
    ask: Callable[[str], str]

    def nearest(self, request: str) -> list[Example]:
        """The examples for a prompt, nearest first: the very ones that OrchestAI would show its LLM."""
        return self._fallback.nearest(request)

    def llm(self) -> tuple[str, str]:
        """The `model` and `api_base`, for a framework that cannot do without them."""
        if self.model is None or self.api_base is None:
            raise InputError("this adapter needs an LLM; give the trial one with `llm`")
        return self.model, self.api_base

    @cached_property
    def _fallback(self) -> Fallback:
        return Fallback(self.tools, self.examples, FallbackSettings())


@dataclass(frozen=True)
class Report:
    """A framework's own account of a request. The harness checks its tokens, and judges by the service alone."""

    answer: str = ""
    tokens_in: int = 0
    tokens_out: int = 0
    plan_s: float | None = None  # how long it took to first have a whole plan, if it makes one


class BaseAdapter(ABC):
    """One framework. It is made in a process of its own, whose working folder belongs to the trial."""

    package: str | None = None  # the installed distribution whose version is recorded

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    def start(self) -> None:  # noqa: B027
        """Import, load and warm up. This is not timed, and may neither call the service nor the LLM."""

    @abstractmethod
    def execute_step(self, request: str) -> Report:
        """Carry out one request. Raise where another attempt might succeed; a refusal is an answer."""

    def health_check(self) -> bool:
        """Whether the framework is alive. It is called from another thread, also while a request is running."""
        return True

    def handle_hitl(self, question: str) -> str:
        """Put a question to the user. Whatever it is, the answer is the scenario's one clarification."""
        return self.setup.ask(question)

    def stop(self) -> None:  # noqa: B027
        """Release what `start` took. Any process that is still running afterwards is killed."""

    def version(self) -> str | None:
        return self.package and f"{self.package} {metadata.version(self.package)}"

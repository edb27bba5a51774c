"""The application: `/health`, `/predict` and `/run`, over one Orchestrator."""

import asyncio
import base64
import binascii
import os
import socket
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any, Self, TypeVar

import uvicorn
from fastapi import FastAPI, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from pydantic import BaseModel, ConfigDict, Field, model_validator
from starlette.exceptions import HTTPException

from orchestai.core.errors import AbstainedError, InputError, OrchestAIError
from orchestai.core.examples import Request
from orchestai.core.inputs import Input, kind_of
from orchestai.core.plan import Plan
from orchestai.orchestrator import MAX_REQUEST_CHARACTERS, Orchestrator, RunOptions
from orchestai.server.guards import Guard, is_loopback, json_response, refusal

T = TypeVar("T")

TOKEN_VARIABLE = "ORCHESTAI_SERVER_TOKEN"
DEFAULT_BUDGET_USD = 1.0  # for each call, unless `execution.budget_usd` is set
MAX_BATCH = 64
MAX_WAITING = 1024  # requests that wait to be planned

Words = Annotated[str, Field(pattern=r"\S", max_length=MAX_REQUEST_CHARACTERS)]
FileName = Annotated[str, Field(pattern=r"^[^/\\\x00]+$", max_length=255)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Encoded(Body):
    base64: str


class JobBody(Body):
    """`inputs` maps a file's name, whose ending gives its kind, to its content."""

    inputs: dict[FileName, str | Encoded] = Field(default_factory=dict)
    budget: float | None = Field(None, ge=0)


class PredictBody(JobBody):
    request: Words


class RunBody(JobBody):
    request: Words | None = None
    plan: Plan | None = None
    deadline: float | None = Field(None, gt=0)
    timeout: float | None = Field(None, gt=0)
    yes: bool = False

    @model_validator(mode="after")
    def _one_job(self) -> Self:
        if (self.request is None) == (self.plan is None):
            raise ValueError("give either 'request' or 'plan'")
        return self


def create_app(ai: Orchestrator) -> FastAPI:
    """The application, for `settings.server.host`. Beyond loopback it refuses to exist without a token."""
    settings, limits = ai.settings.server, ai.settings.execution
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not token and not is_loopback(settings.host):
        raise InputError(f"other machines can reach {settings.host}, so set {TOKEN_VARIABLE} to a long random secret")
    budget = DEFAULT_BUDGET_USD if limits.budget_usd is None else limits.budget_usd
    has_llm = ai._lineup().has_llm

    def guesses(requests: list[Request]) -> Sequence[Plan | None]:
        """The planner is asked for on the batcher's thread, so a version that has just gone live is loaded there."""
        planner = ai.planner
        return planner.plan_batch(requests) if planner else [None] * len(requests)

    guesses([])  # a planner that cannot be loaded stops the server from starting
    batcher, slots = Batcher(guesses), Slots(settings.max_runs)

    app = FastAPI(title="OrchestAI", docs_url=None, redoc_url=None)  # those pages load scripts from another site
    app.add_middleware(Guard, settings=settings, token=token)
    if settings.allowed_origins:
        options: dict[str, Any] = {"allow_methods": ["GET", "POST"], "allow_headers": ["Authorization"]}
        app.add_middleware(CORSMiddleware, allow_origins=settings.allowed_origins, **options)
    for kind in (HTTPException, RequestValidationError, OrchestAIError, OSError):
        app.add_exception_handler(kind, refusal)

    @app.get("/health")
    async def health() -> Response:
        return json_response({"status": "ok", "tools": len(ai.catalogue), "running": slots.taken})

    @app.post("/predict")
    async def predict(call: PredictBody) -> Response:
        """A plan, and under `routing` the worker that each step would try first. No tool runs."""
        asked = Request(request=call.request, inputs={name: kind_of(name) for name in call.inputs})
        allowed = _least(call.budget, budget)
        plan = await batcher.plan(asked)
        if plan is None or (plan.abstained and has_llm):  # apart from the batch, which must not wait for an LLM
            [plan] = await slots.run(lambda: ai.plan_batch([asked], budget=allowed))
        routing = await asyncio.to_thread(ai.route, plan, budget=allowed)  # it may have a new router to load
        return json_response({"plan": plan.model_dump(mode="json"), "routing": routing})

    @app.post("/run")
    async def run(call: RunBody) -> Response:
        """Run a request or a ready plan. A client may lower the server's limits, and never raise them."""

        def work() -> Response:
            inputs, plans = [_input(name, content) for name, content in call.inputs.items()], list[Plan]()
            options = RunOptions(
                budget=_least(call.budget, budget),
                deadline=_least(call.deadline, limits.deadline_s),
                timeout=_least(call.timeout, limits.timeout_s),
                yes=call.yes,
                on_plan=plans.append,
            )
            try:
                result = (
                    ai.execute(call.plan, inputs, **options)
                    if call.plan
                    else ai.run(call.request or "", inputs, **options)
                )
            except AbstainedError as error:
                return json_response({"error": str(error), "plan": plans[0].model_dump(mode="json")}, 422)
            return json_response(result.model_dump(mode="json"))

        return await slots.run(work)

    return app


def serve(ai: Orchestrator) -> None:
    """Serve until interrupted."""
    app, host, port = create_app(ai), ai.settings.server.host, ai.settings.server.port
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a reply's body waits 40 ms behind its headers
    address = f"[{host}]" if ":" in host else host
    print(f"serving {len(ai.catalogue)} tools at http://{address}:{listener.getsockname()[1]}", file=sys.stderr)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none")).run([listener])


class Batcher:
    """Plans together the requests that arrived while the last batch was being planned. A lone one never waits."""

    def __init__(self, plan_batch: Callable[[list[Request]], Sequence[Plan | None]]) -> None:
        self._plan_batch, self._thread = plan_batch, ThreadPoolExecutor(1, "orchestai-predict")
        self._waiting: list[tuple[Request, asyncio.Future[Plan | None]]] = []
        self._draining: asyncio.Task[None] | None = None

    async def plan(self, request: Request) -> Plan | None:
        if len(self._waiting) >= MAX_WAITING:
            raise HTTPException(429, f"{MAX_WAITING} requests are waiting to be planned", {"Retry-After": "1"})
        self._waiting.append((request, future := asyncio.get_running_loop().create_future()))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await asyncio.shield(future)

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:MAX_BATCH], self._waiting[MAX_BATCH:]
            await self._answer(batch)

    async def _answer(self, batch: list[tuple[Request, asyncio.Future[Plan | None]]]) -> None:
        try:
            plans = await asyncio.wrap_future(self._thread.submit(self._plan_batch, [r for r, _ in batch]))
        except Exception as error:
            if len(batch) == 1:
                return batch[0][1].set_exception(error)
            for one in batch:  # so that one client's bad request fails alone
                await self._answer([one])
        else:
            for (_, future), plan in zip(batch, plans, strict=True):
                future.set_result(plan)


class Slots:
    """Threads for work that takes long or spends money. When all are taken, more work is refused, not queued."""

    def __init__(self, count: int) -> None:
        self.taken, self._count, self._threads = 0, count, ThreadPoolExecutor(count, "orchestai-serve")

    async def run(self, work: Callable[[], T]) -> T:
        if self.taken >= self._count:
            raise HTTPException(429, f"the limit of {self._count} runs at once is reached", {"Retry-After": "1"})
        self.taken += 1
        try:
            return await asyncio.wrap_future(self._threads.submit(work))
        finally:
            self.taken -= 1


def _least(asked: float | None, limit: float | None) -> float | None:
    return min((value for value in (asked, limit) if value is not None), default=None)


def _input(name: str, content: str | Encoded) -> Input:
    if isinstance(content, str):
        if kind_of(name) != "text":
            raise InputError(f'inputs.{name}: send {kind_of(name)} as {{"base64": "..."}}')
        return Input.from_bytes(name, content.encode(errors="replace"))
    try:
        return Input.from_bytes(name, base64.b64decode("".join(content.base64.split()).encode(), validate=True))
    except (binascii.Error, UnicodeError):
        raise InputError(f"inputs.{name}: not valid base64") from None

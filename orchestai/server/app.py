"""The application: `/health`, `/predict` and `/run`, over one Orchestrator."""

import asyncio
import base64
import binascii
import os
from functools import partial
from typing import Annotated, Any, Self

from fastapi import FastAPI, Header, Response
from fastapi import Request as HTTPRequest
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from starlette.exceptions import HTTPException

from orchestai.core.errors import AbstainedError, InputError, OrchestAIError
from orchestai.core.examples import Request
from orchestai.core.inputs import Input, kind_of
from orchestai.core.plan import Plan
from orchestai.orchestrator import Orchestrator, RunOptions
from orchestai.server.guards import Guard, Intake, is_loopback, json_response, refusal
from orchestai.server.idempotency import Answers
from orchestai.server.listening import listen
from orchestai.server.queues import Batcher, Slots

TOKEN_VARIABLE = "ORCHESTAI_SERVER_TOKEN"
DEFAULT_BUDGET_USD = 1.0  # for each call, unless `execution.budget_usd` is set

FileName = Annotated[str, Field(pattern=r"^[^/\\\x00]+$", max_length=255)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Encoded(Body):
    base64: str


class JobBody(Body):
    """`inputs` maps a file's name, whose ending gives its kind, to its content."""

    inputs: dict[FileName, str | Encoded] = Field(default_factory=dict)
    budget: float | None = Field(None, ge=0)
    history: list[dict[str, Any]] = Field(default_factory=list)
    now: str | None = None


class PredictBody(JobBody):
    request: str


class RunBody(JobBody):
    request: str | None = None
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
    _ = ai.planner  # one that cannot be loaded stops the server from starting
    batcher, answers = Batcher(ai.decide), Answers(ai.workspace / "answers")

    app = FastAPI(title="OrchestAI", docs_url=None, redoc_url=None)  # those pages load scripts from another site
    app.state.slots = slots = Slots(settings.max_runs)
    app.state.intake = Intake(settings, slots)
    app.add_middleware(Guard, settings=settings, token=token, intake=app.state.intake)
    if settings.allowed_origins:
        options: dict[str, Any] = {
            "allow_methods": ["GET", "POST"],
            "allow_headers": ["Authorization", "Idempotency-Key"],
        }
        app.add_middleware(CORSMiddleware, allow_origins=settings.allowed_origins, **options)
    for kind in (HTTPException, RequestValidationError, ValidationError, OrchestAIError, OSError):
        app.add_exception_handler(kind, refusal)

    @app.get("/health")
    async def health() -> Response:
        return json_response({"status": "ok", "tools": len(ai.catalogue), "running": slots.taken})

    @app.post("/predict")
    async def predict(call: PredictBody) -> Response:
        """A plan, and under `routing` the worker that each step would try first. No tool runs."""
        kinds, allowed = {name: kind_of(name) for name in call.inputs}, _least(call.budget, budget)
        decision = await batcher.decide(Request(request=call.request, inputs=kinds, history=call.history, now=call.now))
        settle = partial(ai.settle, decision, ai.begin(budget=allowed))
        asks_llm = decision.outcome == "hand_over" and decision.lineup.has_llm  # which the batch must not wait for
        plan = await slots.run(settle) if asks_llm else settle()
        routing = await asyncio.to_thread(ai.route, plan, budget=allowed)  # it may have a new router to load
        return json_response({"plan": plan.model_dump(mode="json"), "routing": routing})

    @app.post("/run")
    async def run(
        call: RunBody, http: HTTPRequest, idempotency_key: Annotated[str | None, Header()] = None
    ) -> Response:
        """Run a request or a ready plan. A client may lower the server's limits, and never raise them."""

        def work() -> Response:
            inputs = [_input(name, content) for name, content in call.inputs.items()]
            options = RunOptions(
                budget=_least(call.budget, budget),
                deadline=_least(call.deadline, limits.deadline_s),
                timeout=_least(call.timeout, limits.timeout_s),
                yes=call.yes,
            )
            try:
                result = (
                    ai.execute(call.plan, inputs, **options)
                    if call.plan
                    else ai.run(call.request or "", inputs, history=call.history, now=call.now, **options)
                )
            except AbstainedError as error:
                return json_response({"error": str(error), "plan": error.plan.model_dump(mode="json")}, 422)
            return json_response(result.model_dump(mode="json") | ({} if result.logged else {"logged": False}))

        if idempotency_key:
            return await answers.once(idempotency_key, await http.body(), partial(slots.run, work))
        return await slots.run(work)

    return app


def serve(ai: Orchestrator) -> None:
    """Serve until interrupted."""
    listen(create_app(ai), ai.settings.server.host, ai.settings.server.port, f"{len(ai.catalogue)} tools")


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

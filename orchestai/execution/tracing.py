"""OpenTelemetry spans, named by its GenAI conventions. They hold no request, argument, output or error message."""

from collections.abc import Sequence
from typing import Any

from opentelemetry import trace

from orchestai.core.events import Event, Listener, RunEnded
from orchestai.core.result import Attempt


def listeners() -> list[Listener]:
    """None, unless the application has set a tracer provider."""
    unset = isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider | trace.NoOpTracerProvider)
    return [] if unset else [record_spans]


def record_spans(event: Event) -> None:
    """Once a run has ended: a span for it, under the caller's, and one for each attempt, at the times they had."""
    if not isinstance(event, RunEnded):
        return
    record, tracer = event.record, trace.get_tracer("orchestai")

    def span(operation: str, name: str, times: Sequence[float], error: str, about: Any, parent: Any = None) -> Any:
        start, end = (event.began_ns + int(seconds * 1e9) for seconds in times)
        made = tracer.start_span(f"{operation} {name}", parent, start_time=start)
        made.set_attributes({"gen_ai.operation.name": operation, **about})
        if error:
            made.set_attribute("error.type", error)
            made.set_status(trace.StatusCode.ERROR)
        made.end(end)
        return made

    def attempted(operation: str, name: str, attempt: Attempt, about: dict[str, Any]) -> None:
        about |= {"orchestai.worker": attempt.worker, "orchestai.cost_usd": attempt.cost_usd}
        if attempt.tokens_in or attempt.tokens_out:
            about |= {"gen_ai.usage.input_tokens": attempt.tokens_in, "gen_ai.usage.output_tokens": attempt.tokens_out}
        error = "" if attempt.error is None else "timeout" if attempt.abandoned else "_OTHER"
        span(operation, name, (attempt.started_s, attempt.ended_s), error, about, whole)

    totals = {"gen_ai.workflow.name": "orchestai", "orchestai.run_id": record.run_id}
    error = record.status if record.status in ("failed", "abstained") else ""
    run = span(
        "invoke_workflow", "orchestai", (0, record.wall_s), error, totals | {"orchestai.cost_usd": record.cost_usd}
    )
    whole = trace.set_span_in_context(run)
    for attempt in record.fallback.attempts if record.fallback else ():
        attempted("chat", attempt.worker, attempt, {})
    for step in record.plan.steps if record.steps else ():
        for attempt in record.steps[step.id].history:
            attempted(
                "execute_tool", step.tool, attempt, {"gen_ai.tool.name": step.tool, "gen_ai.tool.call.id": step.id}
            )

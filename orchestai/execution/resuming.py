"""Resuming: what a journal's header remembers of a run's tools and inputs, and which steps are left to do."""

import base64
import hashlib
import inspect
import json
import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from orchestai.core.errors import InputError, unknown
from orchestai.core.inputs import Input
from orchestai.core.plan import Plan
from orchestai.core.records import Attachment, JournalHeader, Origin
from orchestai.core.result import StepResult
from orchestai.core.settings import Config, Settings
from orchestai.core.tool import Tool
from orchestai.core.values import is_json, pack, unpack
from orchestai.execution.journal import Progress
from orchestai.execution.scheduler import Scheduler, lingering
from orchestai.storage.files import read_bytes
from orchestai.storage.folders import sha256
from orchestai.storage.settings import with_default


def origin(tools: Any, planner: Any, router: Any, config: Config, overrides: Sequence[str]) -> Origin:
    """Where an orchestrator's parts came from. An MCP server with secrets is left out, unless a file holds it."""

    def place(source: Any) -> str | None:
        return str(Path(source).absolute()) if isinstance(source, str | os.PathLike) else None

    def harmless(setting: str) -> bool:
        return not re.match(r"(?s)\s*mcp.*\b(env|headers)\b", setting)

    def content(layer: Any) -> dict[str, Any]:
        layer = layer.model_dump(exclude_unset=True) if isinstance(layer, Settings) else layer
        return {key: part for key, part in layer.items() if harmless(f"{key} {part}")}

    source = planner if tools is None else tools
    return Origin.model_construct(
        tools=place(tools),
        planner=place(planner) if tools is None and place(planner) and Path(planner).exists() else None,
        router=place(router),
        in_python=source is not None and place(source) is None,
        config=[place(layer) or content(layer) for layer in with_default(config)],
        overrides=list(filter(harmless, overrides)),
    )


def settings_of(origin: Origin, replaced: bool) -> list[Any]:
    """The layers of a run's settings. A file that is gone is an error, unless others are given."""
    return [layer for layer in origin.config if not (replaced and isinstance(layer, str) and not Path(layer).exists())]


def fingerprints(tools: Mapping[str, Tool], settings: Settings, origin: Origin) -> Callable[[str], str | None]:
    """By a tool's name, a hash of all that decides what it does: definition, effects, source, prompt and file."""
    file = origin.tools and sha256(Path(origin.tools))

    @cache
    def fingerprint(name: str) -> str | None:
        if (tool := tools.get(name)) is None:
            return None
        prompt = (changes := settings.tools.get(name)) and (changes.system, changes.prompt)
        source = tool.function and _source(tool.function)
        definition = replace(tool, others=None).definition()  # as stored journals hash it
        return _sha256(json.dumps([definition, tool.effects, source, prompt, file], default=repr))

    return fingerprint


def stored(plan: Plan) -> tuple[Plan, dict[str, dict[str, Any]]]:
    """A plan as JSON can hold it and, by step, the arguments that this changed, packed."""
    literals = {step.id: pack(step.args) for step in plan.steps if not is_json(step.args)}
    for name in (name for name, packed in literals.items() if not packed):
        raise InputError(f"step {name}: an argument is an object that cannot be stored; have a tool return it instead")
    return plan.jsonable() if literals else plan, literals


def planned(header: JournalHeader) -> Plan:
    """The plan that was stored, with the very literals that it had."""
    exact = {name: {"args": unpack(packed)} for name, packed in header.literals.items()}
    steps = [step.model_copy(update=exact.get(step.id)) for step in header.plan.steps]
    return header.plan.model_copy(update={"steps": steps})


def remember(item: Input) -> Attachment:
    if item.path:
        return Attachment(name=item.name, kind=item.kind, path=str(item.path), sha256=_sha256(item.value))
    if isinstance(item.value, str):
        return Attachment(name=item.name, kind=item.kind, text=item.value)
    return Attachment(name=item.name, kind=item.kind, base64=base64.b64encode(item.value).decode())


def recall(entry: Attachment) -> Input:
    """The input that was remembered. Refuses a file that has changed."""
    if entry.path is None:
        return Input(entry.name, entry.kind, entry.text if entry.base64 is None else base64.b64decode(entry.base64))
    path = Path(entry.path)
    item = Input.from_bytes(entry.name, read_bytes(path), path)
    if _sha256(item.value) != entry.sha256:
        raise InputError(f"{path}: has changed since the run began; put it back, or start a new run")
    return item


def restore(scheduler: Scheduler, progress: Progress, repeat: Collection[str]) -> None:
    """Settle the steps that an earlier sitting finished, and the unsafe ones that it began."""
    tasks = {task.step.id: task for task in scheduler.tasks}
    needed: set[str] = set()  # the steps whose outputs are yet to be read
    finished, refused = [], []
    for name, task in reversed(tasks.items()):
        task.attempts = progress.attempts[name]
        succeeded = bool(task.attempts) and task.attempts[-1].error is None
        if succeeded and (name in progress.outputs or name not in needed):
            finished.append(task)
            continue
        needed.update(ref.name for _, ref in task.step.references() if ref.kind == "$step")
        risky = task.tool.effects == "unsafe" or (scheduler.run.id, name) in list(lingering.values())
        if task.attempts and risky and name not in repeat:
            refused.append(task)
    for name in repeat:
        if name not in tasks:
            raise InputError(f"--repeat: {unknown('step', name, tasks)}")
        if tasks[name] in finished:
            raise InputError(f"--repeat: step {name} has finished, and is not run again")
    for task in finished:
        scheduler.settle(task, StepResult.of("ok", task.attempts, progress.outputs.get(task.step.id), None))
    for task in refused:
        why = task.attempts[-1].error or "it finished, but its output could not be stored"
        risk = "it is unsafe" if task.tool.effects == "unsafe" else "that attempt is still going on"
        error = f"{why}; {risk}, so it runs again only with --repeat {task.step.id}"
        scheduler.settle(task, StepResult.of("failed", task.attempts, None, error))


def _source(function: Callable[..., Any]) -> str | None:
    try:
        return inspect.getsource(function)
    except (OSError, TypeError):  # typed at a prompt, or not written in Python
        return None


def _sha256(value: str | bytes) -> str:
    return hashlib.sha256(value.encode(errors="replace") if isinstance(value, str) else value).hexdigest()

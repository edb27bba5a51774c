"""Resuming: what a journal's header remembers of a run's tools and inputs, and which steps are left to do."""

import base64
import hashlib
import inspect
import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from orchestai.core.errors import InputError, unknown
from orchestai.core.inputs import Input
from orchestai.core.result import StepResult
from orchestai.core.settings import Config, Settings
from orchestai.core.tool import Tool
from orchestai.execution.journal import Progress
from orchestai.execution.scheduler import Scheduler
from orchestai.storage.files import read_bytes
from orchestai.storage.settings import DEFAULT_FILE


def origin(tools: Any, planner: Any, router: Any, config: Config, overrides: Sequence[str]) -> dict[str, Any]:
    """How to make an orchestrator again in another process, from any folder."""

    def place(source: Any) -> str | None:
        return str(Path(source).absolute()) if isinstance(source, str | os.PathLike) else None

    if config is None:
        config = [DEFAULT_FILE] if DEFAULT_FILE.exists() else []
    layers: Iterable[Any] = [config] if isinstance(config, Settings | Mapping | str | os.PathLike) else config
    source = planner if tools is None else tools
    return {
        "tools": place(tools),
        "planner": place(planner) if tools is None else None,
        "router": place(router),
        "in_python": source is not None and place(source) is None,
        "config": [
            place(layer) or (layer.model_dump(exclude_unset=True) if isinstance(layer, Settings) else layer)
            for layer in layers
        ],
        "overrides": list(overrides),
    }


def fingerprint(tool: Tool, *more: object) -> str:
    """A hash of a tool's definition, its effects, its function's source, and whatever `more` decides what it does."""
    source = tool.function and _source(tool.function)
    return _sha256(json.dumps([tool.definition(), tool.effects, source, *more], default=repr))


def remember(item: Input) -> dict[str, Any]:
    """A file's place and hash, or the content itself of an input that came from no file."""
    entry = {"name": item.name, "kind": item.kind}
    if item.path:
        return entry | {"path": str(item.path), "sha256": _sha256(item.value)}
    if isinstance(item.value, str):
        return entry | {"text": item.value}
    return entry | {"base64": base64.b64encode(item.value).decode()}


def recall(entry: Mapping[str, Any]) -> Input:
    """The input that was remembered. Refuses a file that has changed."""
    if "path" not in entry:
        value = entry["text"] if "text" in entry else base64.b64decode(entry["base64"])
        return Input(entry["name"], entry["kind"], value)
    path = Path(entry["path"])
    item = Input.from_bytes(entry["name"], read_bytes(path), path)
    if _sha256(item.value) != entry["sha256"]:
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
        if task.attempts and task.tool.effects == "unsafe" and name not in repeat:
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
        error = f"{why}; it is unsafe, so it runs again only with --repeat {task.step.id}"
        scheduler.settle(task, StepResult.of("failed", task.attempts, None, error))


def _source(function: Callable[..., Any]) -> str | None:
    try:
        return inspect.getsource(function)
    except (OSError, TypeError):  # typed at a prompt, or not written in Python
        return None


def _sha256(value: str | bytes) -> str:
    return hashlib.sha256(value.encode(errors="replace") if isinstance(value, str) else value).hexdigest()

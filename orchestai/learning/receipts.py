"""Keeping paid replies as they come, so that a job which was killed need not pay for them again."""

import copy
import hashlib
import json
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from orchestai.core.worker import BaseWorker, WorkerOutput
from orchestai.storage.files import workspace
from orchestai.storage.jsonl import append_line, read_lines
from orchestai.storage.redaction import REDACTED

FORMAT = 1
Worker = TypeVar("Worker", bound=BaseWorker)


class Receipts:
    """The replies of one job's unfinished runs. Each is given again once, at what it cost, so a budget spans them."""

    def __init__(self, job: str) -> None:
        self._path = receipts_path(job)
        self._earlier: dict[str, deque[dict[str, Any]]] = defaultdict(deque)
        for _, entry in read_lines(self._path, FORMAT, {"key": str, "reply": dict}):
            if entry and REDACTED not in str(entry):  # that is not what the model said
                self._earlier[entry["key"]].append(entry["reply"])

    def keeping(self, worker: Worker, repeat: int = 0) -> Worker:
        """The same worker, whose replies are kept. They must be JSON, as an LLM's are."""

        def process(args: dict[str, Any]) -> WorkerOutput:
            if earlier := self._earlier.get(key := digest([worker.name, worker.identity, repeat, args])):
                return WorkerOutput(**earlier.popleft())
            reply = worker.process(args)
            append_line(self._path, json.dumps({"format": FORMAT, "key": key, "reply": asdict(reply)}).encode())
            return reply

        return with_process(worker, process)

    def clear(self) -> None:
        """The job is done. Its next run asks afresh."""
        self._path.unlink(missing_ok=True)


def receipts_path(job: Any) -> Path:
    return workspace() / "receipts" / f"{digest(job)}.jsonl"


def with_process(worker: Worker, process: Callable[[dict[str, Any]], WorkerOutput]) -> Worker:
    """A copy of a worker, with its name, prices and limits, that does its work by `process`."""
    changed = copy.copy(worker)
    changed.process = process  # type: ignore[method-assign, assignment]
    return changed


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=repr).encode()).hexdigest()[:24]

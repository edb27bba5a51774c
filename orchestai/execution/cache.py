"""The output cache: what a call of a tool without effects gave."""

import hashlib
import json
import threading
from pathlib import Path
from typing import Any

from orchestai.core.result import encode
from orchestai.core.values import pack, unpack
from orchestai.core.worker import BaseWorker, WorkerOutput
from orchestai.storage.cache import FileCache
from orchestai.storage.redaction import Redactor

FORMAT = 1


class Cache:
    """Outputs by key. Whoever is about to make a call claims its key, so that identical calls wait for the one."""

    def __init__(self, folder: Path, max_mb: float) -> None:
        self._files = FileCache(folder, ".json", max_mb)
        self._claimed: set[str] = set()
        self._lock = threading.Lock()

    @staticmethod
    def key(tool: str, worker: BaseWorker, args: dict[str, Any]) -> str | None:
        """A hash of all that decides a call's output, or None if that cannot be told."""
        if (identity := worker.identity) is None:
            return None
        packed = [(name, _digest(value)) for name, value in sorted(args.items())]
        if not all(value for _, value in packed):
            return None
        return hashlib.sha256(json.dumps([FORMAT, tool, identity, packed]).encode()).hexdigest()

    def get(self, key: str) -> WorkerOutput | None:
        try:
            return WorkerOutput(unpack(json.loads(self._files.get(key) or b"")))
        except (ValueError, LookupError, TypeError):  # absent or damaged, so the call is made again
            return None

    def put(self, key: str, output: Any, redactor: Redactor) -> None:
        """An output that holds a secret is not kept, since redacted it would be a wrong value."""
        if (packed := pack(output)) and redactor.json(data := encode({"format": FORMAT} | packed)) == data:
            self._files.put(key, data)

    def has(self, tool: str, worker: BaseWorker, args: dict[str, Any]) -> bool:
        key = self.key(tool, worker, args)
        return key is not None and self.get(key) is not None

    def claim(self, key: str) -> bool:
        with self._lock:
            free = key not in self._claimed
            self._claimed.add(key)
            return free

    def release(self, key: str) -> None:
        self._claimed.discard(key)


def _digest(value: Any) -> dict[str, Any]:
    return {"sha256": hashlib.sha256(value).hexdigest()} if type(value) is bytes else pack(value)

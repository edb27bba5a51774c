"""The output cache: a JSON file for each call, the least recently used dropped first."""

import hashlib
import json
import logging
import math
import os
import re
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from orchestai.core.result import encode
from orchestai.core.values import pack, unpack
from orchestai.core.worker import BaseWorker, WorkerOutput

FORMAT = 1
OWN = re.compile(r"[0-9a-f]+\.json|tmp\w+\.output")  # the encoder's cache shares the folder
BLOCK_BYTES = 4096  # the least that a file takes on disk
SLACK = 0.1  # the share of the limit that is written between sweeps

logger = logging.getLogger(__name__)


class Cache:
    """Outputs by key. Whoever is about to make a call claims its key, so that identical calls wait for the one."""

    def __init__(self, folder: Path, max_mb: float) -> None:
        self._folder, self._max_bytes = folder, max_mb * 2**20
        self._claimed: set[str] = set()
        self._written = math.inf  # since the last sweep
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
        path = self._folder / f"{key}.json"
        try:
            output = unpack(json.loads(path.read_bytes()))
            os.utime(path)
        except (OSError, ValueError, KeyError, TypeError):  # absent or damaged, so the call is made again
            return None
        return WorkerOutput(output)

    def put(self, key: str, output: Any) -> None:
        if not (packed := pack(output)) or len(data := encode({"format": FORMAT} | packed)) > self._max_bytes * SLACK:
            return
        try:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(suffix=".output", dir=self._folder, delete=False) as file:
                file.write(data)
            Path(file.name).replace(self._folder / f"{key}.json")
            self._written += max(len(data), BLOCK_BYTES)
            if self._written > self._max_bytes * SLACK:
                self._sweep()
        except OSError as error:
            logger.warning("%s: an output was not cached: %s", self._folder, error.strerror)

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

    def _sweep(self) -> None:
        self._written, files = 0, []
        for path in (path for path in self._folder.iterdir() if OWN.fullmatch(path.name)):
            with suppress(FileNotFoundError):  # another process may be sweeping too
                status = path.stat()
                files.append((status.st_mtime_ns, max(status.st_size, BLOCK_BYTES), path))
        room = self._max_bytes * (1 - SLACK)
        for _, size, path in sorted(files, reverse=True):
            if (room := room - size) < 0:
                path.unlink(missing_ok=True)


def _digest(value: Any) -> dict[str, Any]:
    return {"sha256": hashlib.sha256(value).hexdigest()} if type(value) is bytes else pack(value)

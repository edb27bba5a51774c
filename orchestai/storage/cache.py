"""A cache on disk: a file for each entry, the least recently used dropped first. Processes may share it."""

import logging
import math
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

BLOCK_BYTES = 4096  # the least that a file takes on disk
SLACK = 0.1  # the share of the limit that is written between sweeps

logger = logging.getLogger(__name__)


class FileCache:
    """Bytes by a hexadecimal key. It touches no file but its own, and what it cannot read or write is a miss."""

    def __init__(self, folder: Path, suffix: str, max_mb: float) -> None:
        self._folder, self._suffix, self._max_bytes = folder, suffix, max_mb * 2**20
        self._written = math.inf  # since the last sweep
        self._warned = False

    def get(self, key: str) -> bytes | None:
        with suppress(OSError):
            os.utime(path := self._folder / f"{key}{self._suffix}")
            return path.read_bytes()
        return None

    def put(self, key: str, data: bytes) -> None:
        if len(data) > self._max_bytes * SLACK:
            return
        try:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(suffix=self._suffix, dir=self._folder, delete=False) as file:
                file.write(data)
            Path(file.name).replace(self._folder / f"{key}{self._suffix}")
            self._written += max(len(data), BLOCK_BYTES)
            if self._written > self._max_bytes * SLACK:
                self._sweep()
        except OSError as error:
            if not self._warned:
                logger.warning("%s: the cache cannot be written: %s", self._folder, error.strerror)
            self._warned = True

    def _sweep(self) -> None:
        self._written, files = 0, []
        for path in self._folder.glob(f"*{self._suffix}"):
            if re.fullmatch(r"[0-9a-f]+|tmp\w+", path.stem):
                with suppress(FileNotFoundError):  # another process may be sweeping too
                    status = path.stat()
                    files.append((status.st_mtime_ns, max(status.st_size, BLOCK_BYTES), path))
        room = self._max_bytes * (1 - SLACK)
        for _, size, path in sorted(files, reverse=True):
            if (room := room - size) < 0:
                path.unlink(missing_ok=True)

"""A run's journal: what is needed to resume it, in one private JSON Lines file that is deleted on success.

The first line is the header. Then there is a line when an attempt ends, and one before it starts if it is paid or
unsafe. Each is handed to the system at once, so it survives `kill -9`. Before an unsafe attempt the file is synced
too, so it survives a power cut. The process that runs the run holds a lock on the file.
"""

import json
import logging
import os
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import lock_descriptor
from pydantic import TypeAdapter

from orchestai.core.errors import InputError, OrchestAIError
from orchestai.core.records import FORMAT, JournalHeader
from orchestai.core.result import Attempt, encode
from orchestai.core.values import pack, unpack
from orchestai.storage.jsonl import open_private, write_all

CUT_OFF = "outcome unknown: the process ended while this step was running"
ATTEMPT = TypeAdapter(Attempt)

logger = logging.getLogger(__name__)


@dataclass
class Progress:
    """How far a run has come: the attempts at each step, and the outputs that could be stored."""

    attempts: dict[str, list[Attempt]] = field(default_factory=lambda: defaultdict(list))
    outputs: dict[str, Any] = field(default_factory=dict)


def read_header(path: Path) -> JournalHeader:
    try:
        with path.open("rb") as file:
            header = json.loads(line := file.readline())
        if header["format"] <= FORMAT:
            if not line.endswith(b"\n"):
                raise ValueError("cut short")
            return JournalHeader.model_validate(header)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path}, line 1: damaged, so the run cannot be resumed; delete the file") from None
    raise InputError(f"{path}: has format {header['format']}, which needs a newer OrchestAI")


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._broken: str | None = None
        self._listed = False
        try:
            self._file = open_private(path)
        except OSError as error:
            raise OrchestAIError(self._cannot_write(error)) from None
        if not lock_descriptor(self._file.fileno(), blocking=False):
            self._file.close()
            raise InputError(f"run {path.stem} is still running")

    @classmethod
    def create(cls, path: Path, header: JournalHeader) -> "Journal":
        journal = cls(path)
        try:
            journal._append(header)
        except BaseException:
            journal.close(delete=True)
            raise
        return journal

    def replay(self) -> Progress:
        """Read the attempts back. One that never ended is charged its whole reservation."""
        self._file.seek(0)
        data = self._file.readall()
        _, *lines, torn = data.split(b"\n")
        self._file.truncate(len(data) - len(torn))  # no attempt began on the strength of half a line
        progress = Progress()
        for number, line in enumerate(lines, 2):
            try:
                entry = json.loads(line)
                attempts, attempt = progress.attempts[entry["step"]], ATTEMPT.validate_python(entry["attempt"])
                if attempts and (attempts[-1].error, attempts[-1].started_s) == (CUT_OFF, attempt.started_s):
                    attempts.pop()  # it did end
                attempts.append(attempt)
                if entry.keys() > {"step", "attempt"}:
                    progress.outputs[entry["step"]] = unpack(entry)
            except (ValueError, KeyError, TypeError, ArithmeticError, RecursionError):
                raise InputError(f"{self.path}, line {number}: damaged, so the run cannot be resumed safely") from None
        return progress

    def starting(self, step: str, attempt: Attempt, reserved_usd: float) -> None:
        """Record an attempt as it will stand if its end is never recorded. Raises OrchestAIError if that fails."""
        cut_off = Attempt(attempt.worker, attempt.started_s, attempt.started_s, CUT_OFF, reserved_usd, reserved_usd > 0)
        self._append({"step": step, "attempt": cut_off})

    def ended(self, step: str, attempt: Attempt, output: Any) -> None:
        if self._broken:
            return
        try:
            self._append({"step": step, "attempt": attempt, **(pack(output) if attempt.error is None else {})})
        except OrchestAIError as error:
            logger.warning("%s; no further paid or unsafe step will start", error)

    def sync(self) -> None:
        os.fsync(self._file.fileno())
        if not self._listed and os.name == "posix":  # a new file's name is in its folder, which is synced apart
            folder = os.open(self.path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
            self._listed = True

    def close(self, *, delete: bool = False) -> None:
        if delete:
            if os.name != "posix":  # where an open file cannot be deleted
                self._file.close()
            self.path.unlink(missing_ok=True)
        self._file.close()

    def _append(self, entry: object) -> None:
        if not self._broken:  # after a failed write the last line may be torn, and has to stay the last
            try:
                return write_all(self._file, encode(entry) + b"\n")
            except OSError as error:
                self._broken = self._cannot_write(error)
        raise OrchestAIError(self._broken)

    def _cannot_write(self, error: OSError) -> str:
        return f"{self.path}: cannot write the run's journal: {error.strerror}"

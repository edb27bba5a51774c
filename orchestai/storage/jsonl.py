"""Private JSON Lines files that several processes append to: logs, journals, feedback and the audit trail."""

import json
import logging
import os
from collections.abc import Iterator, Mapping
from io import FileIO
from pathlib import Path
from typing import Any

from filelock import lock_descriptor
from pydantic_core import from_json

from orchestai.core.errors import InputError

logger = logging.getLogger(__name__)


def append_line(path: Path, line: bytes, *, sync: bool = False) -> None:
    """Add a whole line or, if that fails, nothing."""
    with open_private(path) as file:
        lock_descriptor(file.fileno(), poll_interval=0.001)  # until it is closed
        if size := file.seek(0, os.SEEK_END):
            file.seek(size - 1)
            if file.read(1) != b"\n":
                logger.warning("%s: its last line is torn; it is left as it is, and the others are whole", path)
                line = b"\n" + line
        try:
            write_all(file, line + b"\n")
        except BaseException:
            file.truncate(size)
            raise
        if sync:
            os.fsync(file.fileno())


def open_private(path: Path) -> FileIO:
    """Open a file to read and append to, unbuffered. If it is new, only its owner may read it."""

    def opener(name: str, flags: int) -> int:
        return os.open(name, flags, 0o600)

    try:
        return FileIO(path, "a+", opener=opener)
    except FileNotFoundError:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        return FileIO(path, "a+", opener=opener)


def write_all(file: FileIO, data: bytes) -> None:
    """One write may stop short, as when the disk fills; the next one then raises."""
    while data:
        data = data[file.write(data) :]


def read_lines(
    path: Path, newest_format: int, shape: Mapping[str, type]
) -> Iterator[tuple[int, dict[str, Any] | None]]:
    """Each line's number, and its record, or None if it is torn or lacks a field of `shape`. No file has no lines."""
    if not path.exists():
        return
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.isspace():
                continue
            record = _parsed(line)
            if not (isinstance(record, dict) and isinstance(record.get("format"), int)):
                yield number, None
            elif record["format"] > newest_format:
                raise InputError(f"{path}, line {number}: has format {record['format']}, which needs a newer OrchestAI")
            else:
                yield number, record if all(isinstance(record.get(k), kind) for k, kind in shape.items()) else None


def _parsed(line: bytes) -> Any:
    for parse in (from_json, json.loads):  # the first is twice as quick; only the second takes half a surrogate pair
        try:
            return parse(line)
        except (ValueError, RecursionError):
            continue
    return None

"""JSON Lines: the one reader, and private files that several processes append to, such as logs and the audit trail."""

import json
import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import Any, NamedTuple

from filelock import lock_descriptor

from orchestai.core.errors import InputError
from orchestai.core.inputs import PathLike
from orchestai.storage.files import parse_json
from orchestai.storage.redaction import Redactor

logger = logging.getLogger(__name__)


class Damaged(NamedTuple):
    """A line that is not JSON."""

    line: bytes
    error: InputError


def append_line(path: Path, line: bytes, *, sync: bool = False, redactor: Redactor | None = None) -> None:
    """Add a whole line of JSON, redacted, or if that fails nothing. A `redactor` saves making one."""
    line = (redactor or Redactor()).json(line)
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


def parse_lines(lines: Iterable[bytes], where: PathLike) -> Iterator[tuple[int, Any]]:
    """The number and value of each line that is not blank. Each is decoded alone, so a bad byte spoils no other."""
    for number, line in enumerate(lines, 1):
        if text := line.removeprefix(b"\xef\xbb\xbf").strip():
            try:
                yield number, parse_json(text, where, number)
            except InputError as error:
                yield number, Damaged(line, error)


def read_lines(
    path: Path, newest_format: int, shape: Mapping[str, type]
) -> Iterator[tuple[int, dict[str, Any] | None]]:
    """Each line's number, and its record, or None if it is torn or lacks a field of `shape`. No file has no lines."""
    if not path.exists():
        return
    with path.open("rb") as file:
        for number, record in parse_lines(file, path):
            if isinstance(record, Damaged):
                with suppress(ValueError, RecursionError):  # our own records may spell half of a surrogate pair
                    record = json.loads(record.line)
            if not (isinstance(record, dict) and isinstance(record.get("format"), int)):
                yield number, None
            elif record["format"] > newest_format:
                raise InputError(f"{path}, line {number}: has format {record['format']}, which needs a newer OrchestAI")
            else:
                yield number, record if all(isinstance(record.get(k), kind) for k, kind in shape.items()) else None

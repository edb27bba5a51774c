"""Reading users' files within limits, and the one way to write a file: redacted, and whole or not at all."""

import json
import os
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic_core import from_json

from orchestai.core.errors import InputError
from orchestai.core.inputs import PathLike, decode
from orchestai.storage.redaction import Redactor

MAX_FILE_MB = 500
_LIMITS = {
    "recursion limit exceeded": "nested deeper than the limit of 200",
    "number out of range": "a number is longer than the limit of 4,300 digits",
    "invalid unicode code point": "not UTF-8 text",
    "unexpected end of hex escape": "text holds half of a surrogate pair",
    "lone leading surrogate in hex escape": "text holds half of a surrogate pair",
}


def workspace() -> Path:
    """The folder that holds logs, journals and caches."""
    return Path(os.environ.get("ORCHESTAI_WORKSPACE") or ".orchestai").expanduser().absolute()


def read_bytes(path: PathLike) -> bytes:
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe or a device, which may never end
            data = b"" if size > MAX_FILE_MB << 20 else file.read(size or (MAX_FILE_MB << 20) + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if max(size, len(data)) > MAX_FILE_MB << 20:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_MB} MB")
    return data


def read_text(path: PathLike) -> str:
    return decode(read_bytes(path), path)


def read_utf8(path: PathLike) -> bytes:
    """A text file's bytes, for a reader that decodes each line alone. PowerShell's UTF-16 is known by its mark."""
    data = read_bytes(path)
    return decode(data, path).encode() if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else data.removeprefix(BOM_UTF8)


def read_document(path: PathLike) -> Any:
    """The content of a JSON or YAML file."""
    return (parse_json if Path(path).suffix.lower() == ".json" else parse_yaml)(read_text(path), path)


def parse_json(text: str | bytes, where: PathLike, first_line: int = 1) -> Any:
    try:
        return from_json(text.encode(errors="surrogatepass") if isinstance(text, str) else text)
    except ValueError as error:
        problem, line = re.findall(r"(.*) at line (\d+) column", str(error))[0]
        problem = _LIMITS.get(problem, problem)
        raise InputError(f"{where}, line {first_line + int(line) - 1}: not valid JSON: {problem}") from None


def parse_yaml(text: str, where: PathLike) -> Any:
    """YAML as JSON's types. A date, `NO` or `12:30` is the text that was written."""
    from orchestai.storage.plain_yaml import load

    return load(text, where)


def write_text(path: PathLike, text: str, *, private: bool = False) -> None:
    write_bytes(path, Redactor().text(text).encode(errors="replace"), private=private)


def write_json(path: PathLike, value: Any, *, private: bool = False) -> None:
    write_bytes(path, json_bytes(value), private=private)


def json_bytes(value: Any) -> bytes:
    """What `write_json` writes."""
    return json.dumps(Redactor().value(value), indent=1).encode() + b"\n"


def json_lines(records: Iterable[Any]) -> bytes:
    """Records as redacted JSON Lines, for `write_bytes`."""
    redactor = Redactor()
    return b"".join(redactor.json(json.dumps(record).encode()) + b"\n" for record in records)


def write_bytes(path: PathLike, data: bytes, *, private: bool = False) -> None:
    """Write what holds no text, or has been redacted."""
    with replacing(path, private=private) as scratch:
        scratch.write_bytes(data)


@contextmanager
def replacing(path: PathLike, *, private: bool = False) -> Iterator[Path]:
    """Yield a scratch file to fill. It takes the place of `path` only once it is complete and on the disk.

    Its mode follows the umask or, if `private`, only its owner may read it.
    """
    target = Path(path).resolve()
    with saving_lock(target):
        scratch = target.with_name(f".{target.name}.saving")
        scratch.unlink(missing_ok=True)  # a killed writer's
        try:
            scratch.touch(0o600 if private else 0o666)
            mode = scratch.stat().st_mode
            yield scratch
            settle(scratch, mode)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)


def settle(file: Path, mode: int) -> None:
    """Flush a file to the disk, and set its mode: some libraries write theirs for the owner alone."""
    file.chmod(mode & 0o666)
    with file.open("rb+") as opened:
        os.fsync(opened.fileno())


@contextmanager
def saving_lock(target: Path, *, wait: bool = True) -> Iterator[None]:
    """Be the only writer of a path. The system frees the lock of a process that is killed."""
    target.parent.mkdir(parents=True, exist_ok=True)
    lock = target.with_name(f".{target.name}.saving.lock")
    with FileLock(lock, blocking=wait):
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)  # filelock sees that a file it waited for has gone, and makes another

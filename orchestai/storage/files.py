"""Reading users' files: bytes, text, and JSON or YAML documents."""

import json
import os
from pathlib import Path
from typing import Any

import yaml

from orchestai.core.errors import InputError
from orchestai.core.inputs import PathLike, decode

MAX_FILE_MB = 500


def workspace() -> Path:
    """The folder that holds logs, journals and caches."""
    return Path(os.environ.get("ORCHESTAI_WORKSPACE") or ".orchestai").expanduser().absolute()


def read_bytes(path: PathLike) -> bytes:
    try:
        with Path(path).open("rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_FILE_MB << 20:
                raise InputError(f"{path}: larger than the limit of {MAX_FILE_MB} MB")
            return file.read()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def read_text(path: PathLike) -> str:
    return decode(read_bytes(path), path)


def read_document(path: PathLike) -> Any:
    """The content of a JSON or YAML file."""
    text = read_text(path)
    if Path(path).suffix.lower() == ".json":
        return parse_json(text, path)
    try:
        return yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML: {error}") from None


def parse_json(text: str, path: PathLike, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {first_line + error.lineno - 1}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{path}, line {first_line}: nested too deeply") from None

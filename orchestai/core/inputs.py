"""Inputs: the files that a caller attaches to a request."""

import mimetypes
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from charset_normalizer import from_bytes

from orchestai.core.errors import InputError
from orchestai.core.schema import Kind

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Input:
    """One attachment. A plan refers to it by `name`, and a tool receives its `value`: text, or else bytes."""

    name: str
    kind: Kind
    value: str | bytes = field(repr=False)
    path: Path | None = None

    @classmethod
    def from_bytes(cls, name: str, data: bytes, path: Path | None = None) -> "Input":
        kind = kind_of(name)
        value = decode(data, path or name) if kind == "text" else data
        if not value.strip():
            raise InputError(f"{path or name}: the file is empty")
        return cls(name, kind, value, path and path.absolute())


Inputs = PathLike | Iterable[PathLike | Input]


def kind_of(name: str) -> Kind:
    media = mimetypes.guess_type(name)[0] or ""
    suffix = Path(name).suffix.lower()  # Python's own table lacks a few
    if media.startswith("audio/") or suffix in (".flac", ".ogg", ".m4a"):
        return "audio"
    return "image" if media.startswith("image/") or suffix == ".webp" else "text"


def decode(data: bytes, name: PathLike) -> str:
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if text is None or "\0" in str(text):
        raise InputError(f"{name}: not a text file; save it as UTF-8 text")
    return re.sub(r"\r\n?", "\n", str(text).removeprefix("\ufeff"))

"""Inputs: the files that a caller attaches to a request."""

import codecs
import mimetypes
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from orchestai.core.errors import InputError
from orchestai.core.schema import Kind
from orchestai.core.values import well_formed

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
        return cls(well_formed(name), kind, value, path and path.absolute())


Inputs = PathLike | Iterable[PathLike | Input]


def kind_of(name: str) -> Kind:
    media = mimetypes.guess_type(name)[0] or ""
    suffix = Path(name).suffix.lower()  # Python's own table lacks a few
    if media.startswith("audio/") or suffix in (".flac", ".ogg", ".m4a"):
        return "audio"
    return "image" if media.startswith("image/") or suffix == ".webp" else "text"


def decode(data: bytes, name: PathLike) -> str:
    """UTF-8, with or without its mark, or UTF-16 with its mark. No other encoding is guessed at."""
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: not UTF-8 text; save the file as UTF-8") from None
    if "\0" in text:
        raise InputError(f"{name}: not a text file; save it as UTF-8 text")
    return re.sub(r"\r\n?", "\n", text)

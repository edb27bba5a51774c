"""Checksummed folders: the one way that checkpoints and trials are stored.

A folder holds its files and a `manifest.json` with its kind, its format number and each file's SHA-256.
"""

import hashlib
import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from orchestai.core.errors import InputError
from orchestai.core.inputs import PathLike

MANIFEST = "manifest.json"


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def seal(folder: Path, kind: str, format: int) -> None:
    """Write the manifest of the files now in `folder`."""
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path != folder / MANIFEST)
    sums = {path.relative_to(folder).as_posix(): sha256(path) for path in files}
    (folder / MANIFEST).write_text(json.dumps({"kind": kind, "format": format, "sha256": sums}, indent=1) + "\n")


def verify(path: PathLike, kind: str, newest_format: int) -> int:
    """Check that a folder is whole, and return its format number."""
    folder = Path(path)
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{path}: not a saved {kind} ({f'no {MANIFEST}' if folder.is_dir() else 'no such folder'})")
    stored_kind, format, sums = _manifest(folder)
    if stored_kind != kind:
        raise InputError(f"{path}: holds a {stored_kind}, not a {kind}")
    if format > newest_format:
        raise InputError(f"{path}: has format {format}, which needs a newer OrchestAI")
    for name, expected in sums.items():
        if not (folder / name).is_file() or sha256(folder / name) != expected:
            raise InputError(f"{path}: damaged {kind}: {name} is missing or fails its checksum; restore or remake it")
    return format


def check_replaceable(path: PathLike) -> None:
    """Refuse a destination that holds anything but an earlier checksummed folder's own files."""
    folder = Path(path)
    if folder.is_file():
        raise InputError(f"{path}: is a file; give a new or empty folder")
    ours = {MANIFEST, *_manifest(folder)[2]} if (folder / MANIFEST).is_file() else set()
    for file in folder.rglob("*"):
        if file.is_file() and file.relative_to(folder).as_posix() not in ours:
            raise InputError(f"{path}: holds other files, such as {file.name}; give a new or empty folder")


@contextmanager
def writing(path: PathLike, kind: str, format: int) -> Iterator[Path]:
    """Yield a scratch folder to fill. It takes the place of `path` only once it is complete and sealed."""
    check_replaceable(path)
    folder = Path(path).resolve()
    new, old = (folder.with_name(f".{folder.name}.{uuid.uuid4().hex[:8]}.{age}") for age in ("new", "old"))
    new.mkdir(parents=True)
    try:
        yield new
        seal(new, kind, format)
        if folder.exists():
            folder.rename(old)
        new.rename(folder)
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(new, ignore_errors=True)


def _manifest(folder: Path) -> tuple[str, int, dict[str, str]]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        return manifest["kind"], int(manifest["format"]), dict(manifest["sha256"])
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder}: damaged: {MANIFEST} cannot be read; restore or remake the folder") from None

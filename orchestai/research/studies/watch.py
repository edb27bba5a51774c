"""Noting which files a trial's Python processes touch.

A snapshot holds this file as `sitecustomize.py`, so every Python that a trial starts runs it first, whichever
packages that Python has. It therefore imports only the standard library. `reads` makes sense of its notes.
"""

import glob
import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import module_from_spec, source_from_cache
from typing import Any

VARIABLE = "ORCHESTAI_WATCH"  # JSON: the arguments of `Watcher`
READ, NAMED, WRITTEN = "read", "named", "written"
LISTING = "//"  # between a folder and a pattern, to stand for the names that match
CLUTTER = {"__pycache__", ".ipynb_checkpoints", ".git", ".DS_Store"}
NO_INPUT = CLUTTER | {".env", ".orchestai", "site-packages", "dist-packages", "node_modules"}


def stamp(path: str) -> Any:
    """What changes when a file or a listing does, and is quick to learn. None where there is no such file."""
    folder, listing, pattern = path.partition(LISTING)
    if listing:
        names = glob.glob(pattern, root_dir=folder, recursive=True)
        return sorted(name for name in names if NO_INPUT.isdisjoint(name.split(os.sep)))
    if not os.path.isfile(path):
        return None
    status = os.stat(path)
    return [status.st_ctime_ns, status.st_size, status.st_ino]


def within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


class Watcher:
    """Appends a line to `notes` the first time that a path is read, named or written."""

    def __init__(self, notes: str, home: str, snapshot: str, ignored: list[str]) -> None:
        self.notes, self.home, self.snapshot = notes, home, snapshot
        own = [sys.prefix, sys.base_prefix, os.path.dirname(os.__file__)]
        self.ignored = [folder for folder in [*ignored, *own] if not within(home, folder)]
        self.seen: set[tuple[str, str]] = set()
        self.readers: dict[str, Callable[..., None]] = {
            "open": self._opened,
            "os.listdir": self._listed,
            "os.scandir": self._listed,
            "glob.glob/2": lambda pattern, recursive, folder, _: self._matched(folder or ".", pattern),
            "pathlib.Path.glob": self._matched,
            "pathlib.Path.rglob": lambda folder, pattern: self._matched(folder, f"**/{pattern}"),
            "os.mkdir": lambda path, mode, base: self._changed(path, base),
            "os.rename": lambda old, new, _, base: self._changed(new, base),
            "os.remove": lambda path, base: self._changed(path, base),
            "sqlite3.connect": lambda path: self.note(NAMED, path),
            "subprocess.Popen": self._started,
        }

    def start(self) -> None:
        sys.addaudithook(self._audit)
        expanduser = os.path.expanduser

        def noting(path: Any) -> Any:
            """polars and pyarrow open files in native code, which no hook sees, but each path passes through here."""
            with suppress(Exception):
                if any(name.startswith(("read_", "scan_")) for name in _callers()):
                    self._read_natively(os.fsdecode(expanduser(path)))
                else:
                    self.note(NAMED, expanduser(path))
            return expanduser(path)

        noting.__module__, noting.__qualname__ = expanduser.__module__, expanduser.__qualname__  # so that it pickles
        os.path.expanduser = noting

    def is_input(self, path: str) -> bool:
        if within(path, self.snapshot):
            return True
        return not any(within(path, folder) for folder in self.ignored) and NO_INPUT.isdisjoint(
            os.path.relpath(path, self.home).split(os.sep)
        )

    def note(self, kind: str, name: Any, pattern: str = "") -> None:
        path = os.path.abspath(os.fsdecode(name))
        key = f"{path}{LISTING}{pattern}" if pattern else path
        if (kind, key) not in self.seen:
            self.seen.add((kind, key))
            # A folder that is there already is not the trial's own, though a temporary file may be opened by its name.
            if path != self.notes and self.is_input(path) and (pattern or not os.path.isdir(path)):
                with open(self.notes, "ab", buffering=0) as file:
                    file.write(json.dumps([kind, key, stamp(key)]).encode() + b"\n")

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if reader := self.readers.get(event):
            with suppress(TypeError, ValueError):  # no path: a file descriptor, or what the call itself will refuse
                reader(*arguments)

    def _opened(self, name: Any, mode: str | None, flags: int) -> None:
        path = os.fsdecode(name)
        if path.endswith(".pyc"):  # an import that finds this never opens the source
            path = source_from_cache(path)
        self.note(WRITTEN if flags & (os.O_WRONLY | os.O_CREAT | os.O_TRUNC) else READ, path)

    def _changed(self, name: Any, base: int) -> None:
        if base == -1:  # otherwise the name is relative to an open folder, whose path is not known
            self.note(WRITTEN, name)

    def _listed(self, name: Any) -> None:
        """Imports list the folders of modules, and the project's own folders gain files that are no input."""
        folder = os.path.abspath(os.fsdecode(name or "."))
        searched = folder in map(os.path.abspath, sys.path) or "_fill_cache" in _callers()
        if not (searched or within(self.home, folder) or within(folder, self.snapshot)):
            self.note(READ, folder, "*")

    def _matched(self, folder: Any, pattern: Any) -> None:
        fixed = re.sub(r"[^/]*[*?[].*|[^/]*$", "", os.fsdecode(pattern), count=1)
        self.note(READ, os.path.join(os.fsdecode(folder), fixed), os.fsdecode(pattern).removeprefix(fixed))

    def _read_natively(self, path: str) -> None:
        pattern = f"{glob.escape(path)}/**" if os.path.isdir(path) else path
        for file in [path] if os.path.isfile(path) else glob.glob(pattern, recursive=True):
            self.note(READ, file)

    def _started(self, program: Any, words: Any, folder: Any, environment: Any) -> None:
        for word in " ".join(map(os.fsdecode, words)).split():
            self.note(NAMED, os.path.join(os.fsdecode(folder or "."), word))


def _callers(depth: int = 6) -> Iterator[str]:
    frame: Any = sys._getframe(1)
    while frame and (depth := depth - 1):
        yield frame.f_code.co_name
        frame = frame.f_back


if __name__ == "sitecustomize":
    if VARIABLE in os.environ:
        Watcher(**json.loads(os.environ[VARIABLE])).start()
    later = sys.path[sys.path.index(os.path.dirname(__file__)) + 1 :]
    if (shadowed := PathFinder.find_spec(__name__, later)) and shadowed.loader:
        shadowed.loader.exec_module(module_from_spec(shadowed))

"""The files that a study names: checked, checksummed, and copied so that editing them cannot change a running study."""

import ast
import importlib.util
import json
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from orchestai.core.errors import InputError, unknown
from orchestai.research.studies import watch
from orchestai.research.studies.definition import Study, StudyStage
from orchestai.research.studies.reads import PACKAGE, names_in
from orchestai.research.studies.trials import digest, settings_of
from orchestai.research.studies.watch import CLUTTER
from orchestai.storage.files import read_text
from orchestai.storage.folders import sha256
from orchestai.storage.settings import DEFAULT_FILE


@dataclass(frozen=True)
class Sources:
    """What one stage runs on."""

    notebook: str  # its JSON
    folder: Path  # the notebook's, where its trials run
    modules: list[Path]
    checksums: dict[str, str]

    def names(self, given: Collection[str]) -> set[str]:
        """What might be files' names in the notebook's code, but for the defaults of the parameters `given`."""
        lines = (
            line
            for code, tags in _code_cells(self.notebook, self.folder)
            for line in code.splitlines()
            if "parameters" not in tags or line.partition("=")[0].strip() not in given
        )
        return names_in("\n".join(lines))


def read_sources(study: Study, stage: StudyStage, folder: Path) -> Sources:
    """Read a stage's files, relative to `folder`, and check its parameters against its notebook."""
    path = folder / str(stage.notebook)
    text = read_text(path)
    cells = _code_cells(text, path)
    settings = [parameters for _, _, parameters in settings_of(study, stage)]
    declared = _declared(cells, path)
    searched = ["config" if "." in key else key for key in study.search.space] if study.search else []
    if undeclared := sorted({"seed", *stage.needs, *searched}.union(*settings) - declared):
        problem = unknown("parameter", undeclared[0], sorted(declared))
        raise InputError(f"the parameters cell of {stage.notebook} must set every parameter: {problem}")

    checksums = {"notebook code": digest([code for code, _ in cells if code])}
    for name in stage.data:
        if not (folder / name).exists():
            raise InputError(f"data: {name} is not a file or folder; paths are relative to the study file")
        checksums[f"data {name}"] = checksum(folder / name)
    configs = {parameters["config"] for parameters in settings if isinstance(parameters.get("config"), str)}
    for name in {str(DEFAULT_FILE), *configs}:
        if (path.parent / name).is_file():
            checksums[f"settings {name}"] = sha256(path.parent / name)
    modules = []
    for name in stage.modules:
        places = [base / file for base in (folder, path.parent) for file in (name, f"{name}.py")]
        own = next((place.resolve() for place in places if place.exists()), None)
        checksums[f"module {name}"] = checksum(own or _installed(name), "*.py")
        modules += [own] if own else []
    return Sources(text, path.parent.resolve(), modules, checksums)


def checksum(path: Path, pattern: str = "*") -> str:
    """The SHA-256 of a file, or of the names and contents of a folder's files."""
    if path.is_file():
        return sha256(path)
    files = (file for file in _walk(path, set()) if file.match(pattern))
    return digest({file.relative_to(path).as_posix(): sha256(file) for file in files})


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """The files under a folder, through links too. A folder that several lead to is entered once."""
    seen.add(folder.resolve())
    for entry in sorted(entry for entry in folder.iterdir() if entry.name not in CLUTTER):
        if entry.is_file():
            yield entry
        elif entry.is_dir() and entry.resolve() not in seen:
            yield from _walk(entry, seen)


def snapshot(modules: list[Path], root: Path) -> Path:
    """Copy this package and `modules` into a folder to import from. Equal copies share one, named by its checksum."""
    root.mkdir(parents=True, exist_ok=True)

    def ignored(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if name in CLUTTER or Path(folder, name) in (root, root.parent)]

    with tempfile.TemporaryDirectory(dir=root) as scratch:
        copy = Path(scratch, "copy")
        for source in [PACKAGE, *modules]:
            if source.is_dir():
                shutil.copytree(source, copy / source.name, ignore=ignored, dirs_exist_ok=True)
            else:
                shutil.copy(source, copy)
        shutil.copy(watch.__file__, copy / "sitecustomize.py")
        final = root / checksum(copy)[:16]
        try:
            copy.rename(final)
        except OSError:
            if not final.is_dir():
                raise
    return final


def _installed(name: str) -> Path:
    with suppress(ImportError, ValueError):
        if (spec := importlib.util.find_spec(name)) and spec.has_location:
            file = Path(str(spec.origin))
            return file.parent if spec.submodule_search_locations else file
    raise InputError(f"modules: {name} is not a file, a folder or an installed module")


def _code_cells(text: str, path: Path) -> list[tuple[str, list[str]]]:
    """Each code cell's source and tags."""
    try:
        cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
        tagged = [("".join(cell["source"]).strip(), cell["metadata"].get("tags", [])) for cell in cells]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"notebook: {path} is not a Jupyter notebook") from None
    return [(code, tags) for code, tags in tagged if "injected-parameters" not in tags]


def _declared(cells: list[tuple[str, list[str]]], path: Path) -> set[str]:
    # papermill's own inspection passes over any line with a second "=", as in `config = dict(epochs=3)`.
    code = next((code for code, tags in cells if "parameters" in tags), None)
    if code is None:
        raise InputError(f"notebook: {path} has no cell tagged `parameters`; tag the one that sets `seed`")
    try:
        tree = ast.parse("\n".join("" if line.startswith(("%", "!")) else line for line in code.splitlines()))
    except SyntaxError as error:
        raise InputError(f"notebook: {path}, line {error.lineno} of the parameters cell: {error.msg}") from None
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}

"""Reading requests and examples from files."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from orchestai.core.catalogue import Catalogue
from orchestai.core.errors import InputError, explain, listed
from orchestai.core.examples import Example, Examples, Request
from orchestai.core.inputs import PathLike
from orchestai.storage.tables import read_table

T = TypeVar("T")


def read_requests(path: PathLike) -> list[Request]:
    return _parse_all(path, ["request"], Request.model_validate)


def read_examples(source: Examples, catalogue: Catalogue) -> list[Example]:
    """Examples from a file, a folder of JSON Lines files or a list, each checked against the catalogue."""
    spelling = {name.lower(): name for name in catalogue}

    def parse(row: Any) -> Example:
        example = Example.model_validate(row)
        if any(step.tool not in catalogue for step in example.steps):
            steps = [s.model_copy(update={"tool": spelling.get(s.tool.lower(), s.tool)}) for s in example.steps]
            example = example.model_copy(update={"steps": steps})
        example.plan.check(catalogue, example.inputs, partial=True)
        return example

    is_folder = isinstance(source, str | os.PathLike) and Path(source).is_dir()
    parts = sorted(Path(str(source)).glob("*.jsonl")) if is_folder else [source]
    examples = [example for part in parts for example in _parse_all(part, ["request", "steps"], parse)]
    if not examples:
        raise InputError(f"{source}: holds no examples")
    return examples


def _parse_all(source: Examples, columns: list[str], parse: Callable[[Any], T]) -> list[T]:
    """Parse every row, and report all the bad ones at once."""
    rows: list[tuple[str, Any]]
    if isinstance(source, str | os.PathLike):
        rows = [(f"{source}, line {line}", row) for line, row in read_table(source, columns)]
    else:
        rows = [(f"example {number}", row) for number, row in enumerate(source, 1)]
    parsed, problems = [], []
    for where, row in rows:
        try:
            parsed.append(parse(row))
        except ValueError as error:
            problems.append(f"{where}: {explain(error)}")
    if problems:
        raise InputError(listed(problems))
    return parsed

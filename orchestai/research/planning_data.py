"""Data sets for planning, each read into a catalogue and train, dev and test examples."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

from orchestai.core.catalogue import Catalogue
from orchestai.core.errors import InputError, unknown
from orchestai.core.examples import Example
from orchestai.core.inputs import PathLike
from orchestai.core.tool import Parameter, Tool
from orchestai.research.datasets import fetch
from orchestai.storage.examples import read_examples
from orchestai.storage.files import read_document
from orchestai.storage.tables import read_table
from orchestai.storage.tools import read_tools
from orchestai.toolbox.tools import TOOLS

CANDIDATES = 100
_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean", "list": "array", "dict": "object"}


@dataclass(frozen=True)
class PlanningData:
    name: str
    tools: Catalogue  # of the train and dev examples
    train: list[Example]
    dev: list[Example]
    test: list[Example]
    test_tools: Catalogue

    def split(self, name: str) -> tuple[list[Example], Catalogue]:
        """The `dev` or `test` examples, and their catalogue."""
        splits = {"dev": (self.dev, self.tools), "test": (self.test, self.test_tools)}
        if name not in splits:
            raise InputError(unknown("split", name, splits))
        return splits[name]

    def sample(self, examples: int | None, seed: int) -> "PlanningData":
        """The same, with only this many training examples."""
        if examples is None or examples >= len(self.train):
            return self
        return replace(self, train=Random(seed).sample(self.train, examples))


def planning_data(name: str, listing: PathLike | None = None) -> PlanningData:
    """Fetch and read a data set. Its splits are fixed: no seed changes them."""
    dataset, files = fetch(name, listing)
    if dataset.format not in READERS:
        raise InputError(f"data set {name}: {unknown('format', dataset.format, READERS)}")
    try:
        return READERS[dataset.format](name, files)
    except KeyError as error:
        raise InputError(f"data set {name}: lacks the file or field {error}") from None


def _own(name: str, files: dict[str, Path]) -> PlanningData:
    """Examples in the project's own format, for the built-in toolbox unless a `tools` file is listed."""
    tools = read_tools(files["tools"]) if "tools" in files else TOOLS
    train, dev, test = (read_examples(files[split], tools) for split in ("train", "dev", "test"))
    return PlanningData(name, tools, train, dev, test, tools)


def _task_plan(name: str, files: dict[str, Path]) -> PlanningData:
    """The layout of Wu et al. (2024). `task_steps` names the right tools, so it is never read."""
    tools = Catalogue(Tool(node["id"], node["desc"]) for node in read_document(files["tools"])["nodes"])
    test_ids = {id for ids in read_document(files["split"])["test_ids"].values() for id in ids}
    rows = [row for _, row in read_table(files["data"], ["id", "task_nodes"])]
    chains = {row["id"]: [node["task"] for node in row["task_nodes"]] for row in rows}
    seen = {tuple(chain) for id, chain in chains.items() if id not in test_ids}
    examples = [
        Example.model_validate(
            {
                "id": row["id"],
                "request": row["user_request"].strip(),
                "steps": chains[row["id"]],
                "tags": [] if tuple(chains[row["id"]]) in seen else ["unseen sequences"],
            }
        )
        for row in rows
    ]
    rest = [example for example in examples if example.id not in test_ids]
    Random(0).shuffle(rest)
    test, cut = [example for example in examples if example.id in test_ids], len(rest) // 10
    return PlanningData(name, tools, rest[cut:], rest[:cut], test, tools)


def _nestools(name: str, files: dict[str, Path]) -> PlanningData:
    """Rows 1-600 train, 601-700 tune and 701-1000 test. Each row's tools hide among others from its own split."""
    rows = sorted(
        (row for _, row in read_table(files["data"], ["test_id", "api", "task", "call"])),
        key=lambda row: row["test_id"],
    )
    tools: dict[str, Tool] = {}
    test_tools: dict[str, Tool] = {}
    train, dev, test = _nested(rows[:600], tools), _nested(rows[600:700], tools), _nested(rows[700:], test_tools)
    met = {step.tool.rstrip("_") for example in train for step in example.steps}
    test = [
        example.model_copy(
            update={"tags": [] if any(s.tool.rstrip("_") in met for s in example.steps) else ["unseen names"]}
        )
        for example in test
    ]
    return PlanningData(name, Catalogue(tools), train, dev, test, Catalogue(test_tools))


def _nested(rows: list[dict[str, Any]], tools: dict[str, Tool]) -> list[Example]:
    """Read one split, adding its tools to `tools`. Rows reuse names for other tools, so those get underscores."""
    own = []
    for row in rows:
        names = {}
        for api in row["api"]:
            name = api["api_name"]
            while name in tools:
                name += "_"
            parameters = {
                key: Parameter(key, _schema(p), key in api["required"]) for key, p in api["parameters"].items()
            }
            returns = {"type": "object", "properties": {key: _schema(p) for key, p in api["responses"].items()}}
            tools[name], names[api["api_name"]] = Tool(name, api["api_description"], parameters, returns), name
        own.append(names)

    pool, random, examples = [name for names in own for name in names.values()], Random(0), []
    for row, names in zip(rows, own, strict=True):
        offered = dict(names)
        for name in random.sample(pool, len(pool)):
            if len(offered) < CANDIDATES:
                offered.setdefault(name.rstrip("_"), name)
        results: dict[str, dict[str, str]] = {}
        steps = []
        for number, call in enumerate(row["call"], 1):
            tool = tools[names[call["api_name"]]]
            args = {key: _with_references(value, results) for key, value in call["parameters"].items()}
            steps.append({"id": f"s{number}", "tool": tool.name, "args": args})
            results |= {
                label: {"$step": f"s{number}", "field": field}
                for label, field in zip(call["responses"], tool.fields, strict=True)
            }
        example = {"id": row["test_id"], "request": row["task"], "steps": steps, "tools": sorted(offered.values())}
        examples.append(Example.model_validate(example))
    return examples


def _schema(parameter: dict[str, str]) -> dict[str, str]:
    return {"type": _TYPES[parameter["type"]], "description": parameter["description"]}


def _with_references(value: Any, results: dict[str, dict[str, str]]) -> Any:
    if isinstance(value, list):
        return [_with_references(item, results) for item in value]
    return results[value] if isinstance(value, str) and re.fullmatch(r"API_call_\d+", value) else value


READERS: dict[str, Callable[[str, dict[str, Path]], PlanningData]] = {
    "examples": _own,
    "task-plan": _task_plan,
    "nestools": _nestools,
}

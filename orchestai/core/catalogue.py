"""A catalogue: a set of tools, from functions or definitions."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from orchestai.core.errors import InputError, explain
from orchestai.core.inputs import PathLike
from orchestai.core.tool import Tool

Tools = PathLike | Iterable[Any]  # a file, or functions, Tools and definitions, or a Catalogue


class Catalogue(Mapping[str, Tool]):
    """Tools by name, in the order given."""

    def __init__(self, tools: Iterable[Any] = ()) -> None:
        self._tools: dict[str, Tool] = {}
        for number, item in enumerate(tools.values() if isinstance(tools, Mapping) else tools, 1):
            try:
                if not isinstance(item, Tool):
                    item = Tool.from_function(item) if callable(item) else Tool.from_definition(item)
            except InputError as error:
                raise InputError(f"entry {number}: {explain(error)}") from None
            if item.name in self._tools:
                raise InputError(f"two tools are named {item.name!r}")
            self._tools[item.name] = item

    def __getitem__(self, name: str) -> Tool:
        return self._tools[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tools)

    def __len__(self) -> int:
        return len(self._tools)

    def __repr__(self) -> str:
        return f"Catalogue({', '.join(list(self)[:10])}{', ...' * (len(self) > 10)})"

    def definitions(self) -> list[dict[str, Any]]:
        return [tool.definition() for tool in self.values()]

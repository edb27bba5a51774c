"""YAML that means what it says: JSON's types, no key given twice, and aliases that cannot outgrow the file."""

import re
from typing import Any, ClassVar

import yaml

from orchestai.core.errors import InputError
from orchestai.core.inputs import PathLike

MAX_CHARACTERS = 5_000_000  # of a document, with its aliases written out
MAX_DEPTH = 100
_TAG = "tag:yaml.org,2002:"
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]*|[1-9][0-9]{0,2}(_[0-9]{3})+)",
    "float": r"[-+]?((\.[0-9]+|[0-9]+\.[0-9]*)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]{1,2}|\.(inf|Inf))|\.(nan|NaN)",
    "merge": r"<<",
}


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        None: [(_TAG + name, re.compile(rf"(?:{pattern})\Z")) for name, pattern in _SCALARS.items()]
    }

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._sizes: dict[yaml.Node, tuple[int, int]] = {}  # of each finished node: its characters, and its depth
        self._open = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()
        if (depth := self._open) > MAX_DEPTH:
            raise _refusal(f"nested deeper than the limit of {MAX_DEPTH}", event)
        self._open += 1
        node: Any = super().compose_node(parent, index)
        self._open -= 1
        if not isinstance(event, yaml.AliasEvent):
            self._sizes[node] = self._measured(node)
        elif node not in self._sizes:
            raise _refusal("an alias refers to what holds it", event)
        if self._sizes[node][0] > MAX_CHARACTERS or depth + self._sizes[node][1] > MAX_DEPTH:
            raise _refusal(f"its aliases expand past {MAX_CHARACTERS:,} characters or {MAX_DEPTH} levels", event)
        return node

    def _measured(self, node: yaml.Node) -> tuple[int, int]:
        if node.tag.removeprefix(_TAG) not in (*_SCALARS, "str", "seq", "map"):
            raise _refusal(f"the tag {node.tag} is not read", node)
        if isinstance(node, yaml.ScalarNode):
            if node.tag == _TAG + "int" and len(node.value) > 4300:
                raise _refusal("a number is longer than the limit of 4,300 digits", node)
            node.value = node.value.encode("utf-16", "surrogatepass").decode("utf-16")  # joins pairs, refuses halves
            return len(node.value) + 1, 0
        children, keys = node.value, set()
        if isinstance(node, yaml.MappingNode):
            children = [child for pair in node.value for child in pair]
            for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode) and key.value != "<<"):
                if key.value in keys:
                    raise _refusal(f"{key.value!r} is given twice", key)
                keys.add(key.value)
        sizes = [self._sizes[child] for child in children]
        return 1 + sum(size for size, _ in sizes), 1 + max((depth for _, depth in sizes), default=0)


def load(text: str, where: PathLike) -> Any:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{where}: longer than YAML's limit of {MAX_CHARACTERS:,} characters; use JSON")
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{where}, line {line}: not valid YAML: {error.problem}") from None
    except UnicodeError:
        raise InputError(f"{where}: not valid YAML: text holds half of a surrogate pair") from None
    except (yaml.YAMLError, ValueError, LookupError, OverflowError) as error:  # such as `!!int x`
        raise InputError(f"{where}: not valid YAML: {error}") from None


def _refusal(problem: str, at: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=at.start_mark)

"""Read the catalogues that `data/catalogues/README.md` describes. As a script, check them."""

import ast
import json
import re
import sys
from collections import Counter
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

from orchestai.core.errors import InputError, explain, listed
from orchestai.core.examples import Example
from orchestai.core.plan import Step

Json = dict[str, Any]

NOW = datetime(2026, 3, 20, 10)
TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean", "dict": "object"}
FORMATS = {"date": "date", "time": "time", "datetime": "date-time"}
CLOCKS: dict[str, Any] = {"date": date, "time": time, "date-time": datetime}
CLASSES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "object": (dict,),
    "array": (list,),
}
PARAMETER = re.compile(r"""([\w.]+)(\*?) +(.+?)(?: = ("[^"]*"|'[^']*'|.+?))?(?::(?: +(.*))?)?""")


def read(path: str | Path) -> list[Example]:
    examples, problems = check(path)
    if problems:
        raise InputError(listed(problems))
    return examples


def check(path: str | Path) -> tuple[list[Example], list[str]]:
    """The examples on a file's good lines, and what is wrong with each of the others."""
    path = Path(path)
    examples, problems = [], []
    name, tools, history = path.stem, list[Json](), list[Json]()
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        try:
            if not line.strip():
                continue
            if line.startswith("#"):
                name, tools, history = line.strip("# "), [], []
            elif found := re.fullmatch(r"tool ([\w.-]+):(.*)", line):
                if any(tool["name"] == found[1] for tool in tools):
                    raise ValueError(f"two tools are named {found[1]}")
                takes = {"type": "object", "properties": {}, "required": []}
                tools.append(
                    {"name": found[1], "description": found[2].strip(), "inputSchema": takes, "outputSchema": {}}
                )
            elif line[0].isspace() and tools:
                _declare(line.strip(), tools[-1])
            elif found := re.fullmatch(r"(system|user|assistant): (.*)", line):
                if " => " in line:
                    raise ValueError("a line of history has no '=>'; write the request without a role")
                history.append({"role": found[1], "content": found[2].strip()})
            elif line.startswith("called:"):
                history += _called(line.removeprefix("called:"), tools, len(history))
            else:
                before, history = history, []
                request, arrow, answer = (part.strip() for part in line.rpartition("=>"))
                if not arrow:
                    raise ValueError("expected a tool, an indented parameter, history, or 'request => calls'")
                example = Example(
                    request=request,
                    history=before,
                    now=NOW,
                    steps=[] if answer in ("none", "hand_over") else _steps(answer, tools),
                    hand_over=answer == "hand_over",
                    id=f"{path.stem}-{number}",
                    tags=[name],
                )
                examples.append(example.model_copy(update={"tools": tools}))  # validation would copy the list
        except SyntaxError as error:
            problems.append(f"{path}:{number}: the calls do not parse: {error.msg}")
        except ValueError as error:
            problems.append(f"{path}:{number}: {explain(error)}")
    return examples, problems


def _declare(line: str, tool: Json) -> None:
    if not (found := PARAMETER.fullmatch(line.removeprefix("->").strip())):
        raise ValueError("expected 'name* type = default: description'")
    path, required, kind, default, description = found.groups()
    schema = _schema(kind)
    if description:
        schema["description"] = description
    if default is not None and default != "None":
        schema["default"] = _default(default, schema)
    record = tool["outputSchema" if line.startswith("->") else "inputSchema"]
    for name in path.split("."):
        record = record.get("items", record)
        if record.setdefault("type", "object") != "object":
            raise ValueError(f"{path} is a field of something that is not a record")
        if required and name not in record.setdefault("required", []):
            record["required"].append(name)
        record = record.setdefault("properties", {}).setdefault(name, {})
    record.update(schema)


def _schema(kind: str) -> Json:
    if kind.startswith("[") and kind.endswith("]"):
        return {"type": "array", "items": _schema(kind[1:-1])}
    if "|" in kind:
        values = [value.strip() for value in kind.split("|")]
        if all(re.fullmatch(r"0|-?[1-9]\d*", value) for value in values):
            return {"type": "integer", "enum": list(map(int, values))}
        return {"type": "string", "enum": values}
    if kind in FORMATS:
        return {"type": "string", "format": FORMATS[kind]}
    if kind not in TYPES and kind != "any":
        raise ValueError(f"unknown type {kind!r}")
    return {"type": TYPES[kind]} if kind in TYPES else {}


def _default(text: str, schema: Json) -> Any:
    if schema.get("type") == "string":
        value = text.strip("\"'")
    else:
        try:
            value = _value(ast.parse(text, mode="eval").body, [])
        except (ValueError, SyntaxError):
            value = text
    _fit(value, schema | {"format": None}, "the default")  # a date's default may be a word, such as today
    return value


def _called(line: str, tools: list[Json], number: int) -> list[Json]:
    call, _, result = line.partition(") ->")
    steps = _steps(call.strip() + ")" if result else call.strip(), tools)
    if len(steps) != 1:
        raise ValueError("'called:' takes one call")
    try:
        result = json.dumps(_value(ast.parse(result.strip(), mode="eval").body, []), ensure_ascii=False)
    except (ValueError, SyntaxError):
        result = result.strip()
    id, function = f"call_{number}", {"name": steps[0].tool, "arguments": json.dumps(steps[0].args, ensure_ascii=False)}
    return [
        {"role": "assistant", "content": None, "tool_calls": [{"id": id, "type": "function", "function": function}]},
        {"role": "tool", "tool_call_id": id, "content": result},
    ]


def _steps(text: str, tools: list[Json]) -> list[Step]:
    # Python allows no hyphen in a name, and no keyword, such as `from`, as an argument's.
    named = {tool["name"].replace("-", "_"): tool for tool in tools}
    text = re.sub(
        r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|([\w.-]+)(?=\()|(\w+)(?= *=)""",
        lambda m: m[1] or (m[2].replace("-", "_") if m[2] else m[3] + "_"),
        text,
    )
    steps, earlier = [], list[Json]()
    for statement in ast.parse(text).body:
        if not isinstance(statement, ast.Expr) or not isinstance(call := statement.value, ast.Call) or call.args:
            raise ValueError("expected none, hand_over, or calls with named arguments, parted by ';'")
        if (tool := named.get(ast.unparse(call.func))) is None:
            raise ValueError(f"unknown tool {ast.unparse(call.func)}")
        args = {str(keyword.arg)[:-1]: _value(keyword.value, earlier) for keyword in call.keywords}
        for name, value in args.items():
            if name not in tool["inputSchema"]["properties"]:
                raise ValueError(f"unknown argument {name} of {tool['name']}")
            _fit(value, tool["inputSchema"]["properties"][name], f"{tool['name']}.{name}")
        earlier.append(tool)
        steps.append(Step(id=f"s{len(earlier)}", tool=tool["name"], args=args))
    if not steps:
        raise ValueError("nothing follows '=>'")
    return steps


def _value(node: ast.expr, earlier: list[Json]) -> Any:
    if isinstance(node, ast.List | ast.Tuple):
        return [_value(item, earlier) for item in node.elts]
    if isinstance(node, ast.Dict):
        return {_value(k, []): _value(v, earlier) for k, v in zip(node.keys, node.values, strict=True) if k}
    text = ast.unparse(node)
    if text in ("true", "false", "null"):
        return json.loads(text)
    if found := re.fullmatch(r"s(\d+)(?:\.([\w.]+))?", text):
        if not 0 < int(found[1]) <= len(earlier):
            raise ValueError(f"{text} is not an earlier call")
        tool = earlier[int(found[1]) - 1]
        schema = tool["outputSchema"]
        for name in found[2].split(".") if found[2] else []:
            if (schema := schema.get("properties", {}).get(name)) is None:
                raise ValueError(f"unknown field {found[2]} in the result of {tool['name']}")
        return {"$step": f"s{found[1]}"} | ({"field": found[2]} if found[2] else {})
    try:
        return ast.literal_eval(node)
    except ValueError:
        raise ValueError(f"{text} is neither a literal nor a reference") from None


def _fit(value: Any, schema: Json, where: str) -> None:
    if "type" not in schema or (isinstance(value, dict) and "$step" in value):
        return
    if type(value) not in CLASSES[schema["type"]]:
        raise ValueError(f"wrong type: {where} takes {schema['type']}, not {value!r}")
    if "enum" in schema and value not in schema["enum"]:
        raise ValueError(f"{value!r} is not in the enum of {where}: {schema['enum']}")
    if schema.get("format"):
        try:
            CLOCKS[schema["format"]].fromisoformat(value)
        except ValueError:
            raise ValueError(f"wrong type: {where} takes an ISO {schema['format']}, not {value!r}") from None
    for item in value if "items" in schema else []:
        _fit(item, schema["items"], where)
    for name in value if "properties" in schema else []:
        if name not in schema["properties"]:
            raise ValueError(f"unknown field {name} of {where}")
        _fit(value[name], schema["properties"][name], f"{where}.{name}")


def main(paths: list[str]) -> int:
    bad = 0
    for path in paths:
        examples, problems = check(path)
        bad += len(problems)
        counts = Counter(
            "hand_over" if e.hand_over else ("none", "one call", "several calls")[min(len(e.steps), 2)]
            for e in examples
        )
        counts["with history"] = sum(bool(e.history) for e in examples)
        counts["with references"] = sum(any(step.needs for step in e.steps) for e in examples)
        catalogues, tools = {e.tags[0] for e in examples}, {id(tool) for e in examples for tool in e.tools or []}
        for problem in problems:
            print(problem)
        print(
            f"{path}: {len(problems)} bad lines, {len(catalogues)} catalogues, {len(tools)} tools, "
            f"{len(examples)} requests ({', '.join(f'{n} {kind}' for kind, n in sorted(counts.items()))})"
        )
    return int(bad > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

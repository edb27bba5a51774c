"""Sets in which a row is one request with its calls."""

import json
import re
from collections.abc import Iterator
from typing import Any

from corpus.common import Call, Json, distinct, each, example, files, record, rows, steps, tool
from orchestai.core.examples import Example


def xlam() -> list[Example]:
    import pyarrow as pa

    examples = []
    for number, (name, path) in enumerate(files("xlam").items()):
        table = pa.ipc.open_stream(path.read_bytes()).read_all().to_pylist() if name.endswith("arrow") else rows(path)
        examples += each(f"xlam-{number}", table["instances"] if isinstance(table, dict) else table, xlam_row)
    return distinct(examples)


def xlam_row(row: Json, id: str) -> Iterator[Example]:
    """A row in any of the copies' three shapes."""
    if "text" in row:
        request, _, rest = row["text"].removeprefix("User: ").partition("\nAvailable tools: ")
        offered, end = json.JSONDecoder().raw_decode(rest)
        found = re.findall(r"<\|call_function:(.*?)\|>(.*?)</\|end_function\|>", rest[end:], re.S)
        calls = [(name, json.loads(args)) for name, args in found]
    elif "messages" in row:
        request, calls = row["messages"][0]["content"], named(row["messages"][1]["tool_calls"])
        offered = [
            raw | {"parameters": raw["parameters"]["properties"]} if raw["parameters"].get("type") == "dict" else raw
            for raw in row["tools"]
        ]
    else:
        request, offered, calls = row["query"], json.loads(row["tools"]), named(json.loads(row["answers"]))
    tools = list({raw["name"]: xlam_tool(raw) for raw in offered}.values())
    if calls:
        yield example(id, request, tools, steps(calls, tools))


def xlam_tool(raw: Json) -> Json:
    """Only its type says that a parameter is optional. A required one's `default` is often a mere sample."""
    required = [name for name, field in raw["parameters"].items() if "optional" not in field["type"].lower()]
    return tool(raw["name"], raw["description"], record(raw["parameters"], required))


def named(calls: list[Json]) -> list[Call]:
    return [(call["name"], call["arguments"]) for call in calls]


def toolalpaca() -> list[Example]:
    def read(row: Json, id: str) -> Iterator[Example]:
        tools = [tool(raw["name"], raw["description"], record(raw["parameters"])) for raw in row["tools"]]
        yield example(id, row["query"], tools, steps(named(row["answers"]), tools))

    return each("toolalpaca", rows(files("toolalpaca")["toolalpaca.json"]), read)


def sealtools() -> list[Example]:
    paths = files("sealtools")
    apis = {api["api_name"]: api_tool(api) for api in rows(paths.pop("tool.jsonl"))}
    tools = list(apis.values())

    def read(row: Json, id: str) -> Iterator[Example]:
        calls = chained(row["calling"], apis)
        yield example(id, row["query"], tools, steps(calls, [apis[name] for name, _ in calls]))

    return distinct(each("sealtools", [row for path in paths.values() for row in rows(path)], read))


def nestools(first: int, last: int) -> list[Example]:
    def read(row: Json, _: str) -> Iterator[Example]:
        apis = {api["api_name"]: api_tool(api) for api in row["api"]}
        tools = list(apis.values())
        yield example(f"nestools-{row['test_id']}", row["task"], tools, steps(chained(row["call"], apis), tools))

    return each("nestools", sorted(rows(files("nestools")["data"]), key=lambda r: r["test_id"])[first - 1 : last], read)


def api_tool(api: Json) -> Json:
    takes = record(api["parameters"], api["required"])
    return tool(api["api_name"], api["api_description"], takes, record(api["responses"]))


def chained(calls: list[Json], apis: dict[str, Json]) -> list[Call]:
    """Calls in which `API_call_N` stands for the Nth field of all the results so far."""
    results: dict[str, Json] = {}

    def resolve(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(resolve, value))
        if "API_call_" in str(value):
            return results[str(value)]
        return value

    made = []
    for number, call in enumerate(calls, 1):
        name = call.get("api") or call["api_name"]
        made.append((name, {key: resolve(value) for key, value in call["parameters"].items()}))
        for label, field in zip(call["responses"], apis[name]["outputSchema"]["properties"], strict=True):
            results[label] = {"$step": f"s{number}", "field": field}
    return made

"""Sets in which a row is a conversation."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from corpus.calls import named, xlam_tool
from corpus.common import Call, Dialogue, Json, distinct, each, files, function, literal, record, rows, tool
from orchestai.core.examples import Example

STRING = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""


def glaive() -> list[Example]:
    table = [row for path in files("glaive").values() for row in rows(path)]
    return distinct(each("glaive", table, glaive_row), by_tools=True)


def glaive_row(row: Json, id: str) -> Iterator[Example]:
    talk = Dialogue(id, [function(raw) for raw in json.loads(row.get("tools") or "[]")])
    for message in row.get("messages") or row["conversations"]:
        role, content = message.get("role") or message["from"], message.get("content") or message["value"]
        if role in ("user", "human"):
            talk.say("user", content)
        elif role in ("tool_call", "function_call"):
            calls = named([json.loads(content)])
            yield talk.answer(calls)
            talk.call(calls)
        elif role in ("tool_response", "observation"):
            talk.results([content])
        else:
            yield from talk.reply(content)


def toolace() -> list[Example]:
    table = [json.loads(row["inputs"]) for path in files("toolace").values() for row in rows(path)]
    return distinct(each("toolace", table, toolace_row))


def toolace_row(messages: list[Json], id: str) -> Iterator[Example]:
    preamble, _, rest = messages[0]["content"].partition("JSON format that you can invoke:\n")
    talk = Dialogue(id, [function(raw) for raw in json.JSONDecoder().raw_decode(rest)[0]], moment(preamble))
    for message in messages[1:]:
        role, content = message["role"], message["content"]
        if role == "user":
            tell(talk, content)
        elif role == "tool":
            talk.results([result["results"] for result in json.loads(content)])
        elif content.startswith("["):
            calls = bracketed(content, [tool["name"] for tool in talk.tools])
            yield talk.answer(calls)
            talk.call(calls)
        else:
            yield from talk.reply(content)


def tell(talk: Dialogue, content: str) -> None:
    """A user's message, into which ToolACE sometimes packs a whole conversation."""
    if "Historical dialog data is as follows:" not in content:
        return talk.say("user", content)
    packed = content.partition("is as follows:")[2].partition("Please continue your answer")[0]
    parts = re.split(r"^\s*(Inquirer|Response assistant):", packed, flags=re.M)
    for role, text in zip(parts[1::2], parts[2::2], strict=True):
        talk.say("user" if role == "Inquirer" else "assistant", text)


def bracketed(text: str, names: list[str]) -> list[Call]:
    """Calls written `[f(a=1), g()]`, whose names need not be Python's."""
    tools = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = rf"({STRING})|({tools})\(|([\w$.-]+(?:\[\w*\])?)=|\b(true|false|null)\b"
    keys: list[str] = []

    def python(found: re.Match[str]) -> str:
        if found[1] or found[4]:
            return found[1] or repr(json.loads(found[4]))
        keys.append(found[2] or found[3])
        return f"_{len(keys) - 1}{found[0][-1]}"

    tree = ast.parse(re.sub(pattern, python, text).strip(), mode="eval").body
    calls = []
    for call in tree.elts if isinstance(tree, ast.List) else [tree]:
        if not isinstance(call, ast.Call) or call.args or not re.fullmatch(r"_\d+", name := ast.unparse(call.func)):
            raise ValueError("not a call of a known tool")
        args = {keys[int(str(k.arg)[1:])]: literal(ast.unparse(k.value)) for k in call.keywords}
        calls.append((keys[int(name[1:])], args))
    return calls


def moment(text: str) -> datetime | None:
    """The first date in a prompt, with its time if it has one."""
    if found := re.search(r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d)?", text):
        return datetime.fromisoformat(found[0])
    found = re.search(r"[A-Z][a-z]+ \d\d?, \d{4}", text)
    return datetime.strptime(found[0], "%B %d, %Y") if found else None


def toolrl() -> list[Example]:
    return distinct(each("toolrl", rows(files("toolrl")["rlla_sft.json"]), toolrl_row))


def toolrl_row(row: Json, id: str) -> Iterator[Example]:
    found = re.findall(r"^\d+\. Name: (.*)\nDescription: ((?s:.*?))\nParameters: (.*)", row["instruction"], re.M)
    talk = Dialogue(id, [_toolrl_tool(name, description, json.loads(takes)) for name, description, takes in found])
    text = re.sub(r"<think>.*?</think>", "", row["input"] + row["output"], flags=re.S)
    for tag, content in re.findall(r"<(user|tool_call|obs|response)>(.*?)</\1>", text, re.S):
        if tag == "user":
            tell(talk, content)
        elif tag == "tool_call":
            calls = [(call["name"], call["parameters"]) for call in map(json.loads, content.strip().split("\n"))]
            yield talk.answer(calls)
            talk.call(calls)
        elif tag == "obs":
            talk.results([result["results"] for result in json.loads(content)])
        else:
            yield from talk.reply(content)


def _toolrl_tool(name: str, description: str, takes: Json) -> Json:
    """Its rows from xLAM still say what is optional. Those from ToolACE have lost that."""
    if any(re.match(r"str\b|.*optional", str(field.get("type"))) for field in takes.values()):
        return xlam_tool({"name": name, "description": description, "parameters": takes})
    return tool(name, description, record(takes))


def hammerbench() -> list[Example]:
    table = [row for path in files("hammerbench").values() for row in rows(path)]
    # The files share their opening turns, so those with a choice of tools go first.
    return distinct(each("hammerbench", sorted(table, key=lambda row: "multiple_tools" not in row), hammerbench_row))


def hammerbench_row(row: Json, id: str) -> Iterator[Example]:
    """A call is labelled after every turn but never made, so none enters the history."""
    talk = Dialogue(id, [function(raw) for raw in row.get("multiple_tools") or row["single_tool"]])
    for message in row["messages"]:
        if message["role"] == "user":
            talk.say("user", message["content"].removeprefix("Oh no, "))  # it opens every change of subject
        elif message["role"] == "function call":
            yield talk.answer(named([message["content"]]))
        else:
            yield from talk.reply(message["content"])


def apibank() -> list[Example]:
    return distinct(each("apibank", rows(files("apibank")["apibank_l1.json"]), apibank_row))


def apibank_row(row: Json, id: str) -> Iterator[Example]:
    tools = [tool(t["name"], t["description"], record(t["parameters"]), record(t["return"])) for t in row["tools"]]
    talk = Dialogue(id, tools, datetime(2023, 1, 1))  # its labels imply the year, but no day
    for message in row["query"]:
        role, content = message["role"], message["content"].removesuffix("Generate API Request:").strip()
        if role == "assistant":
            talk.call(named(json.loads(content.strip("`"))))
        elif role == "tool":
            with suppress(ValueError):
                content = literal(content)
            talk.results([content])
        else:
            talk.say("user" if role == "user" else "assistant", content)
    yield talk.answer(named(row["answers"]))


def acebench() -> list[Example]:
    paths = files("acebench")
    table = [
        row | answer
        for name, path in paths.items()
        if "/" not in name
        for row, answer in zip(rows(path), rows(paths[f"possible_answer/{name}"]), strict=True)
        # An incomplete request's label names what is missing, but not the arguments that are given.
        if "incomplete" not in name and row["id"] == answer["id"]
    ]
    return each("acebench", table, acebench_row)


def acebench_row(row: Json, id: str) -> Iterator[Example]:
    talk = Dialogue(id, [function(raw) for raw in row["function"]], moment(row.get("time") or ""))
    parts = re.split(r"^(user|system):", row["question"], flags=re.M)
    for role, text in zip(parts[1::2], parts[2::2], strict=True):
        talk.say("user" if role == "user" else "assistant", text)
    truth, names = row["ground_truth"], {tool["name"] for tool in talk.tools}
    if isinstance(truth, str):
        yield talk.answer([], ["no call"])
    else:  # a list holds alternatives, and a suffix numbers the calls of one tool
        calls = (truth[0] if isinstance(truth, list) else truth).items()
        yield talk.answer((name if name in names else re.sub(r"_\d+$", "", name), args) for name, args in calls)

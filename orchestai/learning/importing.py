"""Importing OpenAI-format conversations as a catalogue and examples.

A conversation's first request and the tool calls that answer it make an example. An argument that the request does not
give, and that equals an earlier result or one of its fields, becomes a reference to it.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from orchestai.core.catalogue import Catalogue
from orchestai.core.errors import InputError
from orchestai.core.examples import Example
from orchestai.core.inputs import PathLike
from orchestai.core.schema import Schema, item_of, type_of
from orchestai.core.step import items
from orchestai.core.tool import Tool
from orchestai.planning.literals import locate
from orchestai.planning.words import overlap, spaced, stems
from orchestai.storage.files import read_text
from orchestai.storage.redaction import Redactor

IMPORTED = "imported"  # the tag of an example that an LLM made and nobody confirmed
TOOLS, EXAMPLES = "tools.json", "examples.jsonl"
MAX_CALLS = 64
MAX_FIELDS = 50
SHORTEST_COPY = 3  # characters; shorter values are equal by chance
CHARACTERS_A_TOKEN = 4
JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}


class Skip(Exception):
    """Why a conversation makes no example."""


@dataclass
class ToolCall:
    tool: str
    args: dict[str, Any]
    turn: int  # calls that one message makes cannot have read each other's results
    result: Any = None


@dataclass
class Conversation:
    line: int
    request: str
    calls: list[ToolCall]
    defined: bool  # it lists its tools
    planning: dict[str, Any]  # the model, and the tokens that it spent on making the calls
    goes_on: bool


@dataclass
class Imported:
    examples: int = 0
    tools: int = 0
    shortened: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    first_lines: dict[str, int] = field(default_factory=dict)  # where each reason first applies

    def skip(self, reason: object, line: int) -> None:
        self.skipped[str(reason)] += 1
        self.first_lines.setdefault(str(reason), line)

    def __str__(self) -> str:
        lines = [f"{self.examples:,} examples over {self.tools:,} tools; {self.skipped.total():,} skipped."]
        for reason, count in self.skipped.most_common():
            lines.append(f"Skipped, {reason}: {count:,} (first on line {self.first_lines[reason]})")
        return "\n".join(lines + [f"Only the first request was taken from {self.shortened:,}."] * bool(self.shortened))


def import_conversations(path: PathLike, out: PathLike, *, out_of_scope: bool = False, force: bool = False) -> Imported:
    """Write `tools.json` and `examples.jsonl` into `out`.

    Args:
        out_of_scope: Keep a conversation without tool calls, as a request that the planner should hand over.
        force: Replace files that are there, and differ.
    """
    done, conversations = Imported(), []
    definitions: dict[str, Tool] = {}
    parsed: dict[str, Tool | None] = {}
    for line, row in _rows(path):
        try:
            body = _body(row)
            for definition in body.get("tools") or body.get("functions") or ():
                if (text := json.dumps(definition)) not in parsed:  # most conversations repeat the same ones
                    parsed[text] = None
                    with suppress(InputError):
                        parsed[text] = Tool.from_definition(definition)
                if tool := parsed[text]:
                    definitions[tool.name] = tool
            conversations.append(_conversation(line, body, out_of_scope))
        except Skip as reason:
            done.skip(reason, line)
        except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
            done.skip("not a conversation in OpenAI's format", line)

    catalogue, redactor, lines = _catalogue(definitions, conversations), Redactor(), []
    for conversation in conversations:
        try:
            row = _example(conversation, catalogue).model_dump(mode="json", exclude_defaults=True)
        except Skip as reason:
            done.skip(reason, conversation.line)
            continue
        lines.append(redactor.json(json.dumps(row | {"planning": conversation.planning}).encode()) + b"\n")
        done.shortened += conversation.goes_on
    done.examples, done.tools = len(lines), len(catalogue)
    if not lines or not catalogue:
        raise InputError(f"{path}: no conversation makes an example. {done}")

    tools = [_redacted(definition, redactor) for definition in catalogue.definitions()]
    files = {Path(out) / TOOLS: json.dumps(tools, indent=1).encode() + b"\n", Path(out) / EXAMPLES: b"".join(lines)}
    if Path(out).is_file():
        raise InputError(f"{out}: is a file; give a folder")
    for file, content in files.items():
        if file.exists() and not force and file.read_bytes() != content:
            raise InputError(f"{file}: is already there; give another folder, or --force to replace it")
    Path(out).mkdir(parents=True, exist_ok=True)
    for file, content in files.items():
        file.write_bytes(content)
    return done


def _rows(path: PathLike) -> Iterator[tuple[int, Any]]:
    """Real logs have torn lines. Those are counted, where `read_table` would refuse the whole file."""
    text = read_text(path)
    whole = _decoded(text)
    if isinstance(whole, list) and not all(isinstance(item, dict) and "role" in item for item in whole):
        return enumerate(whole, 1)
    if isinstance(whole, dict | list):
        return iter([(1, whole)])
    return ((number, _decoded(line)) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def _body(row: Any) -> dict[str, Any]:
    """A request's body, a bare list of messages, or a logged `request` with its `response`."""
    if isinstance(row, str):
        raise Skip("not valid JSON")
    if isinstance(row, list):
        return {"messages": row}
    body = row if "messages" in row else row.get("request") or row["body"]
    reply = row.get("response") or row
    answer = [choice["message"] for choice in reply.get("choices", [])[:1]]
    return body | {"messages": body["messages"] + answer, "usage": reply.get("usage")}


def _conversation(line: int, body: dict[str, Any], out_of_scope: bool) -> Conversation:
    messages = body["messages"]
    users = [place for place, message in enumerate(messages) if message["role"] == "user"]
    if not users:
        raise Skip("no request from the user")
    first = next((i for i in range(users[0], len(messages)) if messages[i]["role"] != "user"), len(messages))
    end = next((place for place in users if place > first), len(messages))
    contents = [message["content"] for message in messages[users[0] : first]]
    if any(part["type"] != "text" for content in contents if isinstance(content, list) for part in content):
        raise Skip("the request holds a picture, sound or file")
    if not (request := "\n".join(map(_text, contents)).strip().encode(errors="replace").decode()):
        raise Skip("no request from the user")

    calls: list[ToolCall] = []
    waiting: list[tuple[str | None, ToolCall]] = []
    definitions, tokens_in, tokens_out = body.get("tools") or body.get("functions"), 0, 0
    for turn, message in enumerate(messages[first:end], first):
        if made := _made(message):
            if len(calls) + len(made) > MAX_CALLS:
                raise Skip(f"more than {MAX_CALLS} calls")
            tokens_in, tokens_out = tokens_in + _tokens([definitions, messages[:turn]]), tokens_out + _tokens(made)
            waiting = [(each.get("id"), _call(each.get("function", each), turn)) for each in made]
            calls += [call for _, call in waiting]
        elif message["role"] in ("tool", "function") and waiting:
            place = next((i for i, (id, _) in enumerate(waiting) if id == message.get("tool_call_id")), 0)
            result = waiting.pop(place)[1].result = _decoded(_text(message.get("content")))
            if result.get("error") if isinstance(result, dict) else re.match(r"(?i)\W*error\b", str(result)):
                raise Skip("a call failed")
    if not calls and any(map(_made, messages)):
        raise Skip("the calls follow a later request, and may depend on the talk before it")
    if not calls and not (out_of_scope and first < len(messages)):
        raise Skip("no tool calls")

    usage = body.get("usage") or {}
    if usage.get("prompt_tokens") and _made(messages[-1]) and {call.turn for call in calls} == {len(messages) - 1}:
        tokens_in, tokens_out = int(usage["prompt_tokens"]), int(usage.get("completion_tokens") or 0)
    planning = {"model": str(body.get("model") or "") or None, "tokens_in": tokens_in, "tokens_out": tokens_out}
    return Conversation(line, request, calls, bool(definitions), planning, end < len(messages))


def _made(message: dict[str, Any]) -> list[dict[str, Any]]:
    return message.get("tool_calls") or ([message["function_call"]] if message.get("function_call") else [])


def _call(function: dict[str, Any], turn: int) -> ToolCall:
    args = function.get("arguments") or {}
    args = _decoded(args) if isinstance(args, str) else args
    if not isinstance(args, dict):
        raise Skip("a call's arguments are not valid JSON")
    if not (name := function["name"].strip()):
        raise Skip("a call names a tool that is not defined")
    return ToolCall(name, {key: value for key, value in args.items() if value is not None}, turn)


def _catalogue(definitions: Mapping[str, Tool], conversations: list[Conversation]) -> Catalogue:
    """Each tool's latest definition, or else what its calls show. What it returns comes from its results."""
    uses: dict[str, list[ToolCall]] = {name: [] for name in definitions}
    for conversation in conversations:
        for call in conversation.calls:
            if call.tool in definitions or not conversation.defined:
                uses.setdefault(call.tool, []).append(call)
    tools = []
    for name, calls in uses.items():
        if name in definitions:
            definition = definitions[name].definition()
        else:
            takes = _schema([call.args for call in calls])
            required = [key for key in takes["properties"] if all(key in call.args for call in calls)]
            definition = {"name": name, "description": spaced(name), "inputSchema": takes | {"required": required}}
        returns = definition.get("outputSchema") or _schema([call.result for call in calls])
        tools.append(definition | {"outputSchema": returns})
    return Catalogue(tools)


def _schema(values: list[Any], depth: int = 0) -> Schema:
    """The type that these values share, with a record's commonest fields."""
    values = [value for value in values if value is not None]
    types = {JSON_TYPES[type(value)] for value in values}
    if len(types := {"number"} if types == {"integer", "number"} else types) != 1:
        return {}
    schema: Schema = {"type": types.pop()}
    if schema["type"] == "object" and depth == 0:
        names = Counter(name for value in values for name in value).most_common(MAX_FIELDS)
        schema["properties"] = {name: _schema([value.get(name) for value in values], 1) for name, _ in names}
    if schema["type"] == "array" and depth < 2:
        schema["items"] = _schema([item for value in values for item in value], 2)
    return schema


def _example(conversation: Conversation, catalogue: Catalogue) -> Example:
    steps, request = [], conversation.request
    for number, call in enumerate(conversation.calls, 1):
        if call.tool not in catalogue:
            raise Skip("a call names a tool that is not defined")
        if call.args.keys() - (parameters := catalogue[call.tool].parameters).keys():
            raise Skip("a call does not fit its tool's definition")
        earlier = {f"s{n}": each.result for n, each in enumerate(conversation.calls, 1) if each.turn < call.turn}
        args = {name: _argument(v, name, parameters[name].schema, request, earlier) for name, v in call.args.items()}
        steps.append({"id": f"s{number}", "tool": call.tool, "args": args})
    try:
        example = Example.model_validate(
            {"id": conversation.line, "request": request, "steps": steps, "tags": [IMPORTED]}
        )
        example.plan.check(catalogue, {})
    except ValueError:
        raise Skip("a call does not fit its tool's definition") from None
    return example


def _argument(value: Any, name: str, schema: Schema, request: str, results: Mapping[str, Any]) -> Any:
    """A reference to the latest result that the value was copied from, or else the value itself."""
    if value in ("", [], {}) or all(locate(item, item_of(schema), request) for item in items(value)):
        return value
    sources: list[tuple[dict[str, str], Any]] = []
    for id, result in reversed(list(results.items())):
        fields = result if isinstance(result, dict) else {}
        sources += [({"$step": id}, result), *(({"$step": id, "field": key}, item) for key, item in fields.items())]

    def likeness(ref: dict[str, str]) -> float:
        return overlap(stems(spaced(name)), stems(spaced(ref.get("field", ""))))

    by_chance = isinstance(value, bool) or "enum" in item_of(schema) or len(str(value)) < SHORTEST_COPY
    equal = [ref for ref, held in sources if _is_copy(value, held, schema)]
    if equal := [ref for ref in equal if not by_chance or likeness(ref) or ("field" not in ref and _is_number(value))]:
        return max(equal, key=likeness)
    if isinstance(value, list):
        return [_argument(item, name, item_of(schema), request, results) for item in value]
    if not by_chance and any(value == leaf for result in results.values() for leaf in _leaves(result)):
        raise Skip("a value was picked from deep inside a result, which a plan cannot refer to")
    return value


def _is_copy(value: Any, held: Any, schema: Schema) -> bool:
    if type_of(schema) == "string" and isinstance(value, str) and not isinstance(held, str):
        value = _decoded(value)  # a number or a record, passed on as its text
    return value == held and isinstance(value, bool) == isinstance(held, bool)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _leaves(value: Any) -> Iterator[Any]:
    pending = [value]
    while pending:
        yield (value := pending.pop())
        pending += value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()


def _redacted(definition: dict[str, Any], redactor: Redactor) -> Any:
    return json.loads(redactor.json(json.dumps(definition).encode()))


def _decoded(text: str) -> Any:
    """Text as the JSON that it spells, if it does."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _text(content: Any) -> str:
    if isinstance(content, list) and all(isinstance(part, dict) and "text" in part for part in content):
        return "\n".join(part["text"] for part in content)
    return content if isinstance(content, str) else "" if content is None else json.dumps(content)


def _tokens(content: Any) -> int:
    return len(json.dumps(content, separators=(",", ":"), ensure_ascii=False)) // CHARACTERS_A_TOKEN

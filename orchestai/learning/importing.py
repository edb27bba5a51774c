"""Importing a file of conversations as a catalogue and examples."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from typing import Any

from orchestai.core.catalogue import Catalogue
from orchestai.core.errors import InputError
from orchestai.core.inputs import PathLike
from orchestai.core.schema import Schema
from orchestai.core.tool import Tool
from orchestai.learning.conversations import ToolCall, Turn, example_of, turns_of
from orchestai.learning.messages import Conversation, is_message, read_conversation
from orchestai.planning.words import spaced
from orchestai.storage.files import json_bytes, json_lines, parse_json, read_utf8, write_bytes
from orchestai.storage.jsonl import Damaged, parse_lines

IMPORTED = "imported"  # the tag of an example that an LLM made and nobody confirmed
TOOLS, EXAMPLES = "tools.json", "examples.jsonl"
MAX_FIELDS = 50
MAX_RESULT_DEPTH = 4
CHARACTERS_A_TOKEN = 4
JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}


@dataclass
class Imported:
    examples: int = 0
    tools: int = 0
    handed_over: int = 0  # of the examples
    repeated: int = 0  # turns that another line holds too
    skipped: Counter[str] = field(default_factory=Counter)
    first_lines: dict[str, int] = field(default_factory=dict)  # where each reason first applies

    def skip(self, reason: object, line: int) -> None:
        reason = re.sub(r"^message \d+: ", "a message ", str(reason))
        self.skipped[reason] += 1
        self.first_lines.setdefault(reason, line)

    def __str__(self) -> str:
        lines = [f"{self.examples:,} examples over {self.tools:,} tools; {self.skipped.total():,} skipped."]
        lines += [f"To hand over, as the calls depend on results: {self.handed_over:,}"] * bool(self.handed_over)
        lines += [f"Repeats of a turn, which is read once: {self.repeated:,}"] * bool(self.repeated)
        for reason, count in self.skipped.most_common():
            lines.append(f"Skipped, {reason}: {count:,} (first on line {self.first_lines[reason]})")
        return "\n".join(lines)


@dataclass
class _Found:
    """A turn, and what its line says of it."""

    turn: Turn
    line: int
    id: str
    conversation: Conversation  # without its messages, and with its tools' names
    planning: dict[str, Any]  # the model, and the tokens that it spent on making the calls
    asks: bool = False  # its reply is a question, whose answer led to calls


def import_conversations(path: PathLike, out: PathLike, *, out_of_scope: bool = False, force: bool = False) -> Imported:
    """Write `tools.json` and `examples.jsonl` into `out`.

    Args:
        out_of_scope: Keep a turn without tool calls, as a request that the planner should refuse.
        force: Replace files that are there, and differ.
    """
    done, rows = Imported(), []
    definitions, turns = _read(path, done)
    catalogue = _catalogue(definitions, turns)
    for found in turns:
        try:
            if not found.turn.calls and (found.asks or not out_of_scope):
                raise InputError("no tool calls")
            example = example_of(found.turn, catalogue, found.conversation.now)
        except InputError as reason:
            done.skip(reason, found.line)
            continue
        row = {"id": found.id, **example.model_dump(mode="json", exclude_defaults=True), "tags": [IMPORTED]}
        if not found.turn.calls and 0 < len(found.conversation.tools) < len(catalogue):
            row["tools"] = found.conversation.tools  # another line's tools may be able to do it
        rows.append(row | {"planning": found.planning})
        done.handed_over += example.hand_over
    done.examples, done.tools = len(rows), len(catalogue)
    if not rows or not catalogue:
        raise InputError(f"{path}: no conversation makes an example. {done}")

    files = {Path(out) / TOOLS: json_bytes(catalogue.definitions()), Path(out) / EXAMPLES: json_lines(rows)}
    if Path(out).is_file():
        raise InputError(f"{out}: is a file; give a folder")
    for file, content in files.items():
        if file.exists() and not force and file.read_bytes() != content:
            raise InputError(f"{file}: is already there; give another folder, or --force to replace it")
    for file, content in files.items():
        write_bytes(file, content)
    return done


def _read(path: PathLike, done: Imported) -> tuple[dict[str, Tool], list[_Found]]:
    """Each tool's latest definition, and each turn once: a log of API calls repeats a turn as it grows, and after."""
    definitions: dict[str, Tool] = {}
    parsed: dict[str, Tool | None] = {}  # most lines repeat the same definitions
    turns: dict[bytes, _Found] = {}
    unfinished: set[bytes] = set()
    for line, row in _rows(path):
        try:
            if isinstance(row, Damaged):
                raise InputError("not valid JSON")
            conversation = read_conversation(row)
            if not (own := list(turns_of(conversation.messages))):
                raise InputError("no request from the user")
        except InputError as reason:
            done.skip(reason, line)
            continue
        tools, size = {}, 0
        for definition in conversation.tools:
            if (text := json.dumps(definition)) not in parsed:
                parsed[text] = None
                with suppress(InputError):
                    parsed[text] = Tool.from_definition(definition)
            if tool := parsed[text]:
                tools[tool.name], size = tool, size + len(text)
        definitions |= tools
        about = conversation._replace(messages=[], tools=list(tools))
        for number, (turn, following) in enumerate(pairwise([*own, None]), 1):
            assert turn
            *stages, key = _stages(turn)
            unfinished.update(stages)
            if key not in turns:
                planning = _planning(turn, size, about.model, None if following else about.usage)
                turns[key] = _Found(turn, line, f"{line}.{number}" if len(own) > 1 else f"{line}", about, planning)
            done.repeated += 1
            if following and not turn.calls and any("?" in message["content"] for message in turn.replies):
                turns[key].asks |= bool(following.calls)
    whole = [found for key, found in turns.items() if key not in unfinished]
    done.repeated -= len(whole)
    return definitions, whole


def _rows(path: PathLike) -> Iterator[tuple[int, Any]]:
    """Real logs have torn lines. Those are counted, where `read_table` would refuse the whole file."""
    data = read_utf8(path)
    try:
        whole = parse_json(data, path)
    except InputError:
        return parse_lines(BytesIO(data), path)
    return enumerate(whole if isinstance(whole, list) and not any(map(is_message, whole)) else [whole], 1)


def _stages(turn: Turn) -> Iterator[bytes]:
    """A digest of the turn as it was after each of its messages."""
    digest = hashlib.sha256(json.dumps(turn.request).encode())
    yield digest.digest()
    for message in turn.replies:
        calls = [(call["id"].partition("#")[0], call["function"]) for call in message.get("tool_calls", ())]
        digest.update(json.dumps(calls or message["content"]).encode())
        yield digest.digest()


def _planning(turn: Turn, size: int, model: str | None, usage: tuple[int, int] | None) -> dict[str, Any]:
    """What the replies that made calls read and wrote. `size` is that of the tools' definitions, in characters."""
    size, read, written = size + _size([turn.history, turn.request]), 0, 0
    for message in turn.replies:
        if "tool_calls" in message:
            read, written = read + size, written + _size(message["tool_calls"])
        size += _size(message)
    is_last_alone = {call.round for call in turn.calls} == {len(turn.replies) - 1}
    tokens = usage if usage and is_last_alone else (read // CHARACTERS_A_TOKEN, written // CHARACTERS_A_TOKEN)
    return {"model": model, "tokens_in": tokens[0], "tokens_out": tokens[1]}


def _catalogue(definitions: Mapping[str, Tool], turns: list[_Found]) -> Catalogue:
    """Each tool's definition, or else what its calls show. What it returns comes from its results."""
    uses: dict[str, list[ToolCall]] = {name: [] for name in definitions}
    for found in turns:
        for call in found.turn.calls:
            is_known = call.tool in definitions or (call.tool and not found.conversation.tools)
            if is_known and not call.failed and isinstance(call.args, dict):
                uses.setdefault(call.tool, []).append(call)
    tools = []
    for name, calls in uses.items():
        if name in definitions:
            definition = definitions[name].definition()
        else:
            takes = _schema([call.args for call in calls], fields=None)
            required = [key for key in takes["properties"] if all(key in call.args for call in calls)]
            definition = {"name": name, "description": spaced(name), "inputSchema": takes | {"required": required}}
        # Strict mode lists every parameter as required, and passes null for one that is left out.
        takes, nulls = definition["inputSchema"], {k for call in calls for k, v in call.args.items() if v is None}
        nulls &= {
            key for key in nulls if name not in definitions or '"null"' in json.dumps(takes["properties"].get(key))
        }
        takes = takes | {"required": [key for key in takes.get("required", ()) if key not in nulls]}
        returns = definition.get("outputSchema") or _schema([call.result for call in calls])
        with suppress(InputError):  # a name or a field that no tool may have
            tools.append(Tool.from_definition(definition | {"inputSchema": takes, "outputSchema": returns}))
    return Catalogue(tools)


def _schema(values: list[Any], depth: int = 0, fields: int | None = MAX_FIELDS) -> Schema:
    """The type that these values share, with a record's commonest `fields`."""
    values = [value for value in values if value is not None]
    types = {JSON_TYPES[type(value)] for value in values}
    if len(types := {"number"} if types == {"integer", "number"} else types) != 1 or depth > MAX_RESULT_DEPTH:
        return {}
    schema: Schema = {"type": types.pop()}
    if schema["type"] == "object":
        held: dict[str, list[Any]] = {}
        for name, item in (pair for value in values for pair in value.items()):
            held.setdefault(name, []).append(item)
        names = sorted(held, key=lambda name: -len(held[name]))[:fields]
        schema["properties"] = {name: _schema(held[name], depth + 1) for name in names}
    if schema["type"] == "array":
        schema["items"] = _schema([item for value in values for item in value], depth + 1)
    return schema


def _size(content: Any) -> int:
    return len(json.dumps(content, separators=(",", ":"), ensure_ascii=False))

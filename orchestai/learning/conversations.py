"""From a conversation to examples, as pure functions of its messages and tools.

A turn is a request and all that follows until the next. Its calls are a plan only if they could have been written down
before any result was seen: an argument that was copied from a result becomes a reference, and a turn in which the LLM
decided or worked out something from a result is one to hand over.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import dropwhile, groupby
from typing import Any, NamedTuple

from orchestai.core.errors import InputError
from orchestai.core.examples import Example
from orchestai.core.schema import Schema, item_of, type_of
from orchestai.core.step import items
from orchestai.core.tool import Tool
from orchestai.learning.messages import ATTACHMENT, MAX_CALLS, Message, decoded
from orchestai.planning.literals import locate
from orchestai.planning.words import overlap, spaced, stems

MAX_HISTORY = 40  # messages, besides the system's
SHORTEST_COPY = 3  # characters; shorter values are equal by chance

_ERROR = re.compile(
    r"(?i)\W{0,9}(?:(?:an? |mcp |tool_use_|\d+ validation )?errors?\b|exception\b|traceback \(|failed to\b"
    r"|[\w.]{1,60}(?:error|exception)[:(]|tool [^.\n]{0,80}\b(?:failed|timed out|not found))"
)
_NO_CONDITION = re.compile(
    r"(?i)\b(?:check|see|know|tell (?:me|us)|ask|wonder(?:ing)?|find out|confirm|verify|determine) if\b"
    r"|\bif (?:possible|you (?:can|could|would|please|don.t mind))\b|\b(?:any|some)\w+ else\b"
)
_CONDITION = re.compile(
    r"(?i)\b(?:(?P<premise>if (?:i|we)\b)|if|unless|otherwise|else|whichever|depending|in case|as long as|provided that"
    r"|only when|should it|wenn|falls|sonst|si|sinon|если)\b|如果"
)
_EVERY = re.compile(r"(?i)\b(?:all|each|every|any|those|ones)\b")
_FIRST = re.compile(r"(?i)\b(?:first|top)\b")


class ToolCall(NamedTuple):
    tool: str
    args: Any
    round: int  # calls that one message makes cannot have read each other's results
    result: Any
    failed: bool


@dataclass
class Turn:
    history: list[Message]
    request: str
    replies: list[Message]

    @cached_property
    def calls(self) -> list[ToolCall]:
        calls: list[ToolCall] = []
        places: dict[str, int] = {}
        for round, message in enumerate(self.replies):
            for call in message.get("tool_calls", ()):
                places[call["id"]] = len(calls)
                calls.append(
                    ToolCall(call["function"]["name"], decoded(call["function"]["arguments"]), round, None, False)
                )
            if (place := places.get(message.get("tool_call_id", ""))) is not None:
                result = decoded(message["content"])
                calls[place] = calls[place]._replace(result=result, failed="is_error" in message or _is_error(result))
        return calls


class _Decided(Exception):
    """The LLM chose or worked out a value from a result."""


def turns_of(messages: Sequence[Message]) -> Iterator[Turn]:
    """The turns of messages from `read_messages`. A history is the system's messages, and the latest whole turns."""
    system: list[Message] = []
    earlier: list[Message] = []
    asked: list[Message] = []
    groups = [list(group) for _, group in groupby(messages, lambda message: message["role"] == "user")]
    for group in [*groups, []]:
        if group and group[0]["role"] == "user":
            asked = group
            continue
        replies = [message for message in group if message["role"] != "system"]
        if asked:
            yield Turn(system + earlier, "\n".join(message["content"] for message in asked).strip(), replies)
        system = (system + [message for message in group if message["role"] == "system"])[:MAX_HISTORY]
        if len(earlier := earlier + asked + replies) > MAX_HISTORY:
            earlier = list(dropwhile(lambda message: message["role"] != "user", earlier[-MAX_HISTORY:]))
        asked = []


def example_of(turn: Turn, tools: Mapping[str, Tool], now: datetime | None = None) -> Example:
    """What a turn teaches: with no calls, a refusal. Raises InputError, with the reason, if it teaches nothing."""
    if not turn.request:
        raise InputError("no request from the user")
    if ATTACHMENT in turn.request:
        raise InputError("the request holds a picture, sound or file")
    if not turn.calls and not any(message["content"] for message in turn.replies):
        raise InputError("no reply")
    if not turn.calls and tools.keys() & re.findall(r"([\w.-]{1,64})[(\"'>]", turn.replies[-1]["content"]):
        raise InputError("holds a call in an unknown shape")
    calls = _taught(turn.calls, tools)
    try:
        steps = [
            {"id": f"s{number}", "tool": call.tool, "args": args}
            for number, (call, args) in enumerate(zip(calls, _arguments(turn, calls, tools), strict=True), 1)
        ]
    except _Decided:
        return Example(request=turn.request, history=turn.history, now=now, steps=[], hand_over=True)
    history = turn.history if _needs_history(turn, calls) else []
    try:
        example = Example.model_validate({"request": turn.request, "history": history, "now": now, "steps": steps})
        example.plan.check(tools, {})
    except ValueError:
        raise InputError("a call does not fit its tool's definition") from None
    return example


def _taught(calls: list[ToolCall], tools: Mapping[str, Tool]) -> list[ToolCall]:
    """The calls less those that failed and were made again, and less strict mode's `null` for an absent argument."""
    if len(calls) > MAX_CALLS:
        raise InputError(f"more than {MAX_CALLS} calls")
    kept = [call for call in calls if not call.failed]
    for (tool, round), count in Counter((call.tool, call.round) for call in calls if call.failed).items():
        if sum(call.tool == tool and call.round > round for call in kept) < count:
            raise InputError("a call failed")
    for place, call in enumerate(kept):
        if call.tool not in tools:
            raise InputError("a call names a tool that is not defined")
        if not isinstance(call.args, dict):
            raise InputError("a call's arguments are not valid JSON")
        parameters = tools[call.tool].parameters
        args = {k: v for k, v in call.args.items() if v is not None or (k in parameters and parameters[k].required)}
        spells_reference = any(path and path[-1] in ("$step", "$input") for path, _, _ in _parts(args))
        if args.keys() - parameters.keys() or spells_reference:
            raise InputError("a call does not fit its tool's definition")
        kept[place] = call._replace(args=args)
    return kept


def _arguments(turn: Turn, calls: list[ToolCall], tools: Mapping[str, Tool]) -> Iterator[dict[str, Any]]:
    """Each call's arguments, with references where they were copied from a result."""
    several = len({call.round for call in calls}) > 1
    conditions = _CONDITION.finditer(_NO_CONDITION.sub("", turn.request))
    if calls and any(several or not condition["premise"] for condition in conditions):
        raise _Decided
    if any(a[:2] == b[:2] and a.round < b.round for a in calls for b in calls):  # it polled, or tried again
        raise _Decided
    seen = _Seen(turn)
    for _, group in groupby(enumerate(calls, 1), lambda numbered: numbered[1].round):
        together = list(group)
        for _, call in together:
            parameters = tools[call.tool].parameters
            yield {name: seen.argument(value, name, parameters[name].schema) for name, value in call.args.items()}
        if together[-1][0] < len(calls):
            for number, call in together:
                seen.add(f"s{number}", call.result)


class _Seen:
    """What the LLM had read when it made a call."""

    def __init__(self, turn: Turn) -> None:
        self.request = turn.request
        self.told = _words([turn.request, turn.history])
        self.learnt: set[str] = set()  # words that only a result held
        self.places: dict[str, list[tuple[dict[str, str], Any, bool]]] = {}  # by value: a reference, and if it is sure

    def add(self, step: str, result: Any) -> None:
        self.learnt |= _words(result) - self.told
        first, every = _FIRST.search(self.request), _EVERY.search(self.request)
        for path, value, alone in _parts(result):
            # An item of a list is a choice, unless it is the only one or the request asks for the first.
            indices = [key for key in path if isinstance(key, int)]
            sure = not indices or (not every and not any(indices) and bool(alone or first))
            sure = sure and not (len(path) > 1 and any("." in str(key) for key in path))
            reference = {"$step": step} | ({"field": ".".join(map(str, path))} if path else {})
            self.places.setdefault(_key(value), []).append((reference, value, sure))

    def argument(self, value: Any, name: str, schema: Schema) -> Any:
        """A reference to the latest result that the value was copied from, or else the value itself."""
        if not self.places or value in (None, "", [], {}):
            return value
        if all(locate(item, item_of(schema), self.request) for item in items(value)):
            return value

        def likeness(reference: dict[str, str]) -> float:
            return overlap(stems(spaced(name)), stems(spaced(reference.get("field", ""))))

        # A number or a record may be passed on as its text.
        forms = [value, decoded(value)] if type_of(schema) == "string" else [value]
        equal = [(ref, sure) for form in forms for ref, held, sure in self.places.get(_key(form), ()) if held == form]
        by_chance = isinstance(value, bool) or "enum" in item_of(schema) or len(str(value)) < SHORTEST_COPY
        if by_chance:
            equal = [(ref, sure) for ref, sure in equal if likeness(ref) or ("field" not in ref and _is_number(value))]
        if references := [ref for ref, sure in reversed(equal) if sure]:
            return max(references, key=likeness)
        if isinstance(value, list) and not any(isinstance(item, list) for item in value):
            return [self.argument(item, name, item_of(schema)) for item in value]
        worked_out = _is_number(value) and not _words(value) <= self.told
        if equal or (not by_chance and (worked_out or _words(value) & self.learnt)):
            raise _Decided
        return value


def _needs_history(turn: Turn, calls: list[ToolCall]) -> bool:
    """A system prompt alone is kept only if it holds something of an argument that the request does not."""
    if any(message["role"] != "system" for message in turn.history):
        return True
    given = _words([call.args for call in calls]) - _words(turn.request)
    return bool(given and given & _words([message["content"] for message in turn.history]))


def _is_error(result: Any) -> bool:
    if isinstance(result, dict):
        said = result.get("error") or result.get("isError") or result.get("is_error") or result.get("status") == "error"
        return bool(said) or result.get("success") is False or result.get("ok") is False
    return isinstance(result, str) and bool(_ERROR.match(result))


def _parts(value: Any) -> Iterator[tuple[tuple[str | int, ...], Any, bool]]:
    """A value and all that it holds, each with its path, and whether every list on the way has one item."""
    pending: list[tuple[tuple[str | int, ...], Any, bool]] = [((), value, True)]
    while pending:
        yield (part := pending.pop())
        path, value, alone = part
        if isinstance(value, dict):
            pending += [((*path, key), item, alone) for key, item in value.items()]
        elif isinstance(value, list):
            pending += [((*path, key), item, alone and len(value) == 1) for key, item in enumerate(value)]


def _words(value: Any) -> set[str]:
    leaves = (leaf for _, leaf, _ in _parts(value) if isinstance(leaf, str) or _is_number(leaf))
    return {word for leaf in leaves for word in re.findall(r"\w+", str(leaf).removesuffix(".0").casefold())}


def _key(value: Any) -> str:
    """The same for equal values, and cheap for a large one."""
    if isinstance(value, dict | list):
        return f"{type(value).__name__} of {len(value)}"
    return repr(int(value) if isinstance(value, float) and value.is_integer() else value)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)

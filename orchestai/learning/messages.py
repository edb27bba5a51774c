"""Reading each known shape of conversation as OpenAI's chat messages. Anything else is refused, never guessed at.

The shapes are OpenAI's Chat Completions and Responses, Anthropic's Messages, LangChain's, and Hermes' tags, in
ShareGPT's or any other of these.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from orchestai.core.errors import InputError
from orchestai.storage.files import parse_json

Message = dict[str, Any]
MAX_CALLS = 64  # in a turn
ATTACHMENT = "[attachment]"  # stands for a picture, sound or file
ROLES = {
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "ai", "gpt", "function_call"], "assistant"),
    **dict.fromkeys(["tool", "function", "observation"], "tool"),
}
_MEDIA = {"image", "image_url", "input_image", "audio", "input_audio", "file", "input_file", "document"}
_THOUGHTS = {"thinking", "redacted_thinking", "reasoning"}
_CALL_FIELD = re.compile(r"(?i)call|tool|function|action|invocation|parts")
_CALL_TEXT = re.compile(
    r"(?im)<\|?/?(?:\w+:)?(?:tool|function|invoke|python_tag)|\[TOOL_|^Action: "
    r"|^[\[{`\w]{0,12}\s?{\s{0,20}[\"'](?:name|tool|function|action)"
)
_TIME = TypeAdapter(datetime)


class Conversation(NamedTuple):
    messages: list[Message]
    tools: list[Any]  # their definitions, if it has them
    model: str | None
    now: datetime | None
    usage: tuple[int, int] | None  # the tokens in and out of its last message


def read_conversation(logged: Any) -> Conversation:
    """A request's body, a bare list of messages, or a logged `request` with its `response`."""
    try:
        return _conversation({"messages": logged} if isinstance(logged, list) else logged)
    except (LookupError, TypeError, AttributeError, OverflowError):
        raise InputError("not a conversation in a known shape") from None


def read_messages(given: Any) -> list[Message]:
    """Messages with text for content, and an id on each call and result. A result that failed has `is_error`."""
    if not isinstance(given, list):
        raise InputError("not a conversation in a known shape")
    messages: list[Message] = []
    waiting: dict[str, str] = {}  # the tool of each call that has no result yet, by its id
    for number, raw in enumerate(given, 1):
        try:
            for message in _spelt_out(raw):
                _join(messages, message, waiting)
        except (LookupError, TypeError, AttributeError):
            raise InputError(f"message {number}: is not in a known shape") from None
        except InputError as error:
            raise InputError(f"message {number}: {error}") from None
    return messages


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and bool(value.keys() & {"role", "from", "lc"} or _type(value) in ROLES)


def decoded(text: Any) -> Any:
    """Text as the JSON that it spells, if it does."""
    with suppress(InputError):
        return parse_json(text, "") if isinstance(text, str) else text
    return text


def _conversation(row: Mapping[str, Any]) -> Conversation:
    body = next((row[name] for name in ("request", "body") if isinstance(row.get(name), dict)), row)
    given = next((body[name] for name in ("messages", "conversations", "input") if name in body), None)
    given = [{"role": "user", "content": given}] if "input" in body and isinstance(given, str) else decoded(given)
    reply = row.get("response") or row
    if "choices" in reply:
        given = given + [choice["message"] for choice in reply["choices"][:1]]
    elif isinstance(reply.get("output"), list):
        given = given + reply["output"]
    elif reply is not row and not reply.get("error"):
        given = [*given, reply]
    stop = (reply.get("choices") or [{}])[0].get("finish_reason") or reply.get("stop_reason") or reply.get("status")
    if stop in ("length", "max_tokens", "content_filter", "incomplete"):
        raise InputError("its reply was cut short")
    messages = read_messages(given)
    if system := body.get("system") or body.get("instructions"):
        messages.insert(0, {"role": "system", "content": _text(system)})

    tools = decoded(body.get("tools") or body.get("functions") or [])
    if not tools and messages and messages[0]["role"] == "system":
        for listing in map(str.strip, _between(messages[0]["content"], "tools")[1]):
            tools += found if isinstance(found := decoded(listing), list) else map(decoded, listing.splitlines())
    if not isinstance(tools, list):
        raise InputError("its tools are not a list")
    usage, now = reply.get("usage") or {}, None
    spent = [
        usage.get(a) or usage.get(b) or 0
        for a, b in [("prompt_tokens", "input_tokens"), ("completion_tokens", "output_tokens")]
    ]
    with suppress(ValueError):
        now = _TIME.validate_python(row.get("now") or row.get("timestamp") or reply.get("created"))
        now = now if now.tzinfo else now.replace(tzinfo=UTC)
    tokens = (spent[0], spent[1]) if spent[0] and all(type(count) is int for count in spent) else None
    return Conversation(messages, tools, str(body.get("model") or "") or None, now, tokens)


def _spelt_out(raw: Mapping[str, Any]) -> Iterator[Message]:
    """One message of any shape, as none or more of OpenAI's."""
    if "role" not in raw:
        if "lc" in raw:  # LangChain's `dumpd`
            raw = {"type": raw["id"][-1].removesuffix("Chunk").removesuffix("Message").lower()} | raw["kwargs"]
        elif isinstance(raw.get("data"), dict):  # and its `messages_to_dict`
            raw = {"type": raw["type"]} | raw["data"]
        elif raw.get("type") == "function_call":
            raw = {"role": "assistant", "tool_calls": [{**raw, "id": raw.get("call_id")}], "parallel": True}
        elif raw.get("type") == "function_call_output":
            raw = {"role": "tool", "tool_call_id": raw["call_id"], "content": raw["output"]}
        elif raw.get("type") in _THOUGHTS:
            return
    said = raw.get("role") or raw.get("from") or raw["type"]
    role, content = ROLES[said], raw["value"] if "from" in raw else raw.get("content")
    if said == "function_call":
        calls = made if isinstance(made := decoded(content), list) else [made]
        yield {"role": role, "content": "", "tool_calls": list(map(_call, calls))}
    elif role == "assistant":
        yield _reply({**raw.get("additional_kwargs", {}), **{k: v for k, v in raw.items() if v}}, content)
    elif role == "system":
        yield {"role": role, "content": _text(content)}
    else:
        yield from _results_and_request(raw, role, content)


def _reply(raw: Mapping[str, Any], content: Any) -> Message:
    blocks = [] if not isinstance(content, list) else [each for each in content if _type(each) == "tool_use"]
    text = _text([each for each in content if _type(each) != "tool_use"] if blocks else content or raw.get("refusal"))
    text, tagged = _between(_between(text, "think")[0], "tool_call")
    calls = raw.get("tool_calls") or ([raw["function_call"]] if raw.get("function_call") else [])
    calls = calls or blocks or [decoded(each.strip()) for each in tagged]
    others = [name for name in raw.keys() - {"tool_calls", "function_call"} if _CALL_FIELD.search(name)]
    if raw.get("invalid_tool_calls") or "<tool_call>" in text or (not calls and (others or _CALL_TEXT.search(text))):
        raise InputError("holds a call in an unknown shape")
    message = {"role": "assistant", "content": text.strip()}
    return message | ({"tool_calls": list(map(_call, calls)), "parallel": raw.get("parallel")} if calls else {})


def _call(call: Mapping[str, Any]) -> Message:
    function = call.get("function", call)
    names = [name for name in ("arguments", "args", "input", "parameters") if name in function]
    if not names and function.keys() - {"name", "id", "type", "call_id", "index"}:
        raise InputError("holds a call in an unknown shape")
    args = decoded(function[names[0]] or {}) if names else {}
    arguments = args if isinstance(args, str) else json.dumps(args, ensure_ascii=False)
    return {
        "id": str(call.get("id") or ""),
        "type": "function",
        "function": {"name": function["name"].strip(), "arguments": arguments},
    }


def _results_and_request(raw: Mapping[str, Any], role: str, content: Any) -> Iterator[Message]:
    """Anthropic and Hermes send results as part of the user's next message."""
    results = [each for each in content if _type(each) == "tool_result"] if isinstance(content, list) else []
    if results:
        content = [each for each in content if _type(each) != "tool_result"]
    elif isinstance(content, str) and content.lstrip().startswith("<tool_response>"):
        content, tagged = _between(content, "tool_response")
        for result in (decoded(each.strip()) for each in tagged):
            named = (
                isinstance(result, dict)
                and "content" in result
                and result.keys() <= {"name", "content", "tool_call_id"}
            )
            results.append(result if named else {"content": result})
    elif role == "tool":
        results = [{**raw, "content": content}]
    for result in results:
        output, id = result.get("content"), result.get("tool_call_id") or result.get("tool_use_id") or ""
        is_parts = isinstance(output, list) and output and all(_type(each) in {"text", *_MEDIA} for each in output)
        text = _text(output) if is_parts or isinstance(output, str | None) else json.dumps(output, ensure_ascii=False)
        failed = result.get("is_error") or result.get("isError") or result.get("status") == "error"
        message = {"role": "tool", "tool_call_id": str(id), "content": text, "name": result.get("name")}
        yield message | ({"is_error": True} if failed else {})
    if role == "user" and (not results or _text(content).strip()):
        yield {"role": role, "content": _text(raw["content"] if content is None else content)}


def _join(messages: list[Message], message: Message, waiting: dict[str, str]) -> None:
    """Add a message, pairing each result with its call: by id or, where there is none, by tool and in order."""
    if message["role"] == "tool":
        name, id = message.pop("name"), message["tool_call_id"]
        if id not in waiting:
            unnamed = (each for each, tool in waiting.items() if not id or each.startswith("call#"))
            id = next((each for each in unnamed if name in (None, waiting[each])), "")
        if waiting.pop(id, None) is None:
            raise InputError("is a result that answers no call")
        message["tool_call_id"] = id
    elif "tool_calls" in message:
        if message.pop("parallel", None) and messages and messages[-1]["role"] == "assistant":
            earlier = messages.pop()  # the Responses API gives each call of a reply as an item of its own
            message = earlier | {"tool_calls": earlier.get("tool_calls", []) + message["tool_calls"]}
        if len(message["tool_calls"]) > MAX_CALLS:
            raise InputError(f"makes more than {MAX_CALLS} calls")
        waiting.clear()
        for call in message["tool_calls"]:
            if not call["id"] or call["id"] in waiting:
                call["id"] = f"call#{len(messages)}.{len(waiting)}"
            waiting[call["id"]] = call["function"]["name"]
    messages.append(message)


def _text(content: Any) -> str:
    if isinstance(content, str | None):
        return content or ""
    if not isinstance(content, list):
        raise InputError("is not in a known shape")
    texts = []
    for part in content:
        if isinstance(part, str) or _type(part) in _MEDIA:
            texts.append(part if isinstance(part, str) else ATTACHMENT)
        elif _type(part) in ("text", "input_text", "output_text", "refusal"):
            texts.append(part.get("refusal") or part["text"])
        elif _type(part) not in _THOUGHTS:
            raise InputError("is not in a known shape")
    return "\n".join(texts)


def _type(part: Any) -> str:
    return str(part.get("type")) if isinstance(part, dict) else ""


def _between(text: str, tag: str) -> tuple[str, list[str]]:
    """What is outside each pair of a tag, and what is inside."""
    first, *rest = text.split(f"<{tag}>")
    outside, inside = [first], []
    for piece in rest:
        within, closed, after = piece.partition(f"</{tag}>")
        inside += [within] * bool(closed)
        outside.append(after if closed else f"<{tag}>{piece}")
    return "".join(outside), inside

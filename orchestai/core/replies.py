"""Reading an LLM's reply. It is the value, whole, or it is refused: a value is never searched for inside it."""

import ast
import json
import re
from typing import Any

MAX_CHARACTERS = 1_000_000

_TAG = re.compile(r'(?:\A|[\[{:,])\s*+"(?:[^"\\\n]|\\.)*+"|(</?think(?:ing)?>)')  # but not within a string of JSON
_FENCE = re.compile(r"^ *+```[\w+-]*+[ \r]*+$|\A`{1,3}+(?:json\b)?|`{1,3}\Z", re.MULTILINE)
_AMONG_WORDS = re.compile(r"[^\[\]{}]*+([\[{].*[\]}])[^\[\]{}]*+", re.DOTALL)
_CONSTANTS = {"true": True, "false": False, "null": None}


def answer_of(reply: str, prompt: str = "") -> str:
    """What follows a reply's reasoning. Some chat templates open that themselves, so only its closing tag shows.

    A lone tag that the `prompt` holds too is being quoted, unless it ends its line.
    """
    reply = reply.strip()
    if opening := re.match(r"<(think(?:ing)?)>", reply):
        _, closed, answer = reply.partition(f"</{opening[1]}>")
        if not closed:
            raise ValueError("its reasoning never ends, so it holds no answer")
        return answer.strip()
    tags = (tag for tag in _TAG.finditer(reply) if tag[1])
    quoted = {tag for tag in ("</think>", "</thinking>") if tag in prompt}
    first = next((tag for tag in tags if tag[1] not in quoted or reply.startswith(("\n", "\r"), tag.end())), None)
    return reply[first.end() :].strip() if first and first[1].startswith("</") else reply


def read_json(reply: str, repairs: list[Any] | None = None) -> Any:
    """The JSON value that a reply is, perhaps as a code block. Raises ValueError.

    Words that hold no bracket may stand around the block of a list or a record, since they cannot hold another.

    Args:
        repairs: For a record that will be checked further, as a plan is. Its block may then stand among any words, or
            it may stand among such words itself. It may be in Python's quotes, for which "quotes" is added here.
    """
    if len(reply) > MAX_CHARACTERS:
        raise ValueError(f"the reply is longer than the limit of {MAX_CHARACTERS:,} characters")
    text = answer_of(reply)
    block = parts[1].strip() if len(parts := _FENCE.split(text)) == 3 else None
    bracketed = (found := _AMONG_WORDS.fullmatch(text)) and found[1]
    if repairs is not None:
        text = block or bracketed or text
    elif block and (block == bracketed or not parts[0] + parts[2]):
        text = block
    try:
        try:
            value = json.loads(text, strict=False, object_pairs_hook=_record)
        except json.JSONDecodeError:
            if repairs is None:
                raise
            value = _python(ast.parse(text, mode="eval").body)
            repairs.append("quotes")
        return json.loads(json.dumps(value, allow_nan=False))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        raise ValueError("the reply is not one complete JSON value") from None


def _record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice")
    return record


def _python(node: Any) -> Any:
    """A Python literal, whose constants may be spelt as in JSON."""
    if isinstance(node, ast.Dict):
        return _record([(_python(key), _python(value)) for key, value in zip(node.keys, node.values, strict=True)])
    if isinstance(node, ast.List):
        return list(map(_python, node.elts))
    if isinstance(node, ast.Name) and node.id in _CONSTANTS:
        return _CONSTANTS[node.id]
    if isinstance(node, ast.Tuple):  # as 4,100 would be
        raise ValueError("not JSON")
    return ast.literal_eval(node)

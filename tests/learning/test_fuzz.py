"""Whatever is done to a good example or conversation, it is read or refused. `FUZZ_CASES=5000` searches for longer."""

import copy
import json
import os
from contextlib import suppress
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.runs import workspace  # noqa: F401

from orchestai.core.catalogue import Catalogue
from orchestai.core.errors import InputError
from orchestai.learning.importing import import_conversations
from orchestai.storage.examples import read_examples
from orchestai.storage.files import parse_yaml
from orchestai.storage.tools import read_tools

CASES = int(os.environ.get("FUZZ_CASES", 0))
fuzz = settings(
    max_examples=CASES or 60,
    derandomize=not CASES,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)

TOOL = {"name": "find", "parameters": {"type": "object", "properties": {"q": {"type": "string"}, "n": {}}}}
ASK = {"role": "user", "content": "Find Ada"}
CALL = {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "find", "arguments": {"q": "Ada"}}}]}
RESULT = {"role": "tool", "tool_call_id": "c", "content": {"rows": [{"id": "a-17"}], "n": 2}}
USE = {
    "role": "assistant",
    "content": [{"type": "tool_use", "id": "u", "name": "find", "input": {"q": "a-17", "n": 2}}],
}
CONVERSATIONS = [
    {"messages": [ASK, CALL, RESULT, USE], "tools": [TOOL], "system": "Help", "timestamp": 1, "model": "m"},
    {
        "request": {"messages": [ASK, CALL, RESULT]},
        "response": {"choices": [{"message": USE}], "usage": {"input_tokens": 1}},
    },
    [
        {"type": "human", "data": ASK},
        USE,
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "u"}]},
        ASK,
        CALL,
    ],
    {
        "conversations": [
            {"from": "human", "value": "Hi"},
            {"from": "gpt", "value": '<tool_call>{"name": "find"}</tool_call>'},
        ]
    },
]
STEPS = [
    {"id": "a", "tool": "find", "args": {"q": {"$input": "a.txt"}}},
    {"id": "b", "tool": "find", "args": {"n": [{"$step": "a", "field": "0.id"}]}},
]
HISTORY = [ASK, CALL, RESULT | {"content": "a-17"}]
EXAMPLE = {"request": "Find", "steps": STEPS, "inputs": ["a.txt"], "tools": [TOOL], "history": HISTORY}
EXAMPLE |= {"now": "2031-05-06", "hand_over": False, "tags": ["x"], "id": 1}

WORDS = [
    "role",
    "type",
    "content",
    "text",
    "name",
    "user",
    "tool",
    "ai",
    "lc",
    "$step",
    "$ref",
    "[",
    "{}",
    "[1]",
    "a.b",
    "",
]
texts = st.sampled_from(WORDS) | st.text(max_size=4)
leaves = st.none() | st.booleans() | st.integers() | st.floats() | texts | st.sampled_from([ASK, CALL, RESULT, 10**400])
values = st.recursive(
    leaves, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2), max_leaves=4
)


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@st.composite
def mutated(draw, originals):
    value = json.loads(json.dumps(draw(st.sampled_from(originals))))
    for _ in range(draw(st.integers(1, 2))):
        holder, key = draw(st.sampled_from(list(places(value)) or [([0], 0)]))
        holder[key] = copy.deepcopy(draw(values))
        if not draw(st.integers(0, 3)):
            del holder[key]
    return value


@fuzz
@given(mutated(CONVERSATIONS), st.booleans())
def test_what_is_imported_can_be_read_and_one_line_never_spoils_another(row, out_of_scope):
    good = [ASK | {"content": "Ping"}, {"role": "assistant", "function_call": {"name": "ping"}}]
    Path("talks.jsonl").write_text(f"{json.dumps(row)}\n{json.dumps(good)}")
    done = import_conversations("talks.jsonl", "out", out_of_scope=out_of_scope, force=True)
    examples = read_examples("out/examples.jsonl", read_tools("out/tools.json"))
    assert len(examples) == done.examples and examples[-1].request == "Ping"


@fuzz
@given(mutated([EXAMPLE, EXAMPLE | {"tools": ["find"], "steps": "find > find"}]))
def test_an_example_is_refused_or_reads_back_the_same(row):
    Path("a.jsonl").write_text(json.dumps(row))
    try:
        [example] = read_examples("a.jsonl", catalogue := Catalogue([TOOL]))
    except InputError as error:
        assert "a.jsonl, line 1" in str(error)
    else:
        [again] = read_examples([json.loads(json.dumps(example.model_dump(), default=str))], catalogue)
        assert again.model_dump_json() == example.model_dump_json()


@fuzz
@given(
    st.lists(
        st.sampled_from([*"[]{}:,-?|>#'\"\n\t\0 1.", "&a ", "*a", "<<", "!!int ", "!!map ", "!!null ", "\\U", "%YAML "])
    )
)
def test_yaml_is_refused_or_is_json(pieces):
    with suppress(InputError):
        json.dumps(parse_yaml("".join(pieces), "a.yaml"))

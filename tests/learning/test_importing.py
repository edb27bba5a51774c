import json
from pathlib import Path

import pytest
from support.runs import workspace  # noqa: F401

from orchestai.core.errors import InputError
from orchestai.learning.importing import import_conversations
from orchestai.storage.examples import read_examples
from orchestai.storage.tools import read_tools


def defined(name, /, **types):
    parameters = {"type": "object", "properties": {k: {"type": v} for k, v in types.items()}, "required": list(types)}
    return {"type": "function", "function": {"name": name, "description": name, "parameters": parameters}}


TOOLS = [defined("find", name="string"), defined("mail", to="string", name="string"), defined("pay", count="integer")]
ADA = {"name": "Ada", "email": "ada@example.org", "rank": 1, "pets": [{"id": "cat-17"}]}


def talk(request, *turns, tools=TOOLS):
    """Each turn is a list of calls, and each call a tool, its arguments and its result."""
    messages = [{"role": "system", "content": "Help."}, {"role": "user", "content": request}]
    for turn in turns:
        calls = [{"id": f"c{i}", "function": {"name": c[0], "arguments": json.dumps(c[1])}} for i, c in enumerate(turn)]
        messages.append({"role": "assistant", "content": None, "tool_calls": calls})
        results = [{"role": "tool", "tool_call_id": f"c{i}", "content": json.dumps(c[2])} for i, c in enumerate(turn)]
        messages += reversed(results)
    return {"messages": [*messages, {"role": "assistant", "content": "Done."}], "tools": tools, "model": "own"}


def imported(*rows, **options):
    Path("talks.jsonl").write_text("".join((r if isinstance(r, str) else json.dumps(r)) + "\n" for r in rows))
    done, catalogue = import_conversations("talks.jsonl", "out", **options), read_tools("out/tools.json")
    return done, catalogue, read_examples("out/examples.jsonl", catalogue)


FIND = ("find", {"name": "Ada"}, ADA)


@pytest.mark.parametrize("tools", [TOOLS, None])
def test_a_copied_value_becomes_a_reference_and_one_from_the_request_or_equal_by_chance_does_not(tools):
    first = [("find", {"name": "Bo"}, ADA | {"email": "bo@example.org"}), FIND]
    second = [("mail", {"to": "ada@example.org", "name": "Ada"}, "sent"), ("pay", {"count": 1}, "paid")]
    _, catalogue, [example] = imported(talk("Find Bo and Ada, mail her and pay", first, second, tools=tools))
    assert example.steps[2].args == {"to": {"$step": "s2", "field": "email"}, "name": "Ada"}
    assert example.steps[3].args == {"count": 1}
    assert catalogue["find"].fields["rank"] == {"type": "integer"} and catalogue["pay"].parameters["count"].required


def test_skipped_conversations_are_counted_by_reason():
    broken, later = talk("Find Ada", [FIND]), talk("Ada", [FIND])
    broken["messages"][2]["tool_calls"][0]["function"]["arguments"] = '{"name": '
    later["messages"][:0] = talk("Find someone")["messages"]
    done, _, examples = imported(
        talk("Find Ada", [FIND]),
        '{"messages": [',
        {"messages": 3},
        broken,
        later,
        talk("Hello"),
        talk("Sing", [("sing", {}, "la")]),
        talk("Pay", [("pay", {"count": "lots"}, "")]),
        talk("Find Ada", [("find", {"name": "Ada"}, {"error": "down"})]),
        talk("Mail Ada's cat", [FIND], [("mail", {"to": "cat-17", "name": "Ada"}, "")]),
    )
    assert len(examples) == done.examples == 1 and list(done.skipped.values()) == [1] * 9
    assert sorted(done.first_lines.values()) == list(range(2, 11))


def test_other_shapes_of_log_and_no_secret(monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "hunter2hunter2")
    body = talk([{"type": "text", "text": "Find Ada with hunter2hunter2"}], [FIND])
    usage = {"prompt_tokens": 70, "completion_tokens": 9}
    response = {"choices": [{"message": body["messages"][2]}], "usage": usage}
    pair = {"request": body | {"messages": body["messages"][:2]}, "response": response}
    legacy = [body["messages"][1], {"role": "assistant", "function_call": {"name": "find", "arguments": FIND[1]}}]
    _, _, examples = imported(pair, legacy, talk("Hello"), out_of_scope=True)
    assert [len(example.steps) for example in examples] == [1, 1, 0]
    text = Path("out/examples.jsonl").read_text()
    assert "hunter2" not in text and json.loads(text.split("\n")[0])["planning"]["tokens_in"] == 70


def test_nothing_is_written_over_or_from_nothing():
    with pytest.raises(InputError, match="no tool calls: 1"):
        imported(talk("Hello"))
    assert not Path("out").exists()
    imported(talk("Find Ada", [FIND]))
    with pytest.raises(InputError, match="--force"):
        imported(talk("Look up Ada", [FIND]))
    assert imported(talk("Look up Ada", [FIND]), force=True)[2][0].request == "Look up Ada"

import json
import random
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
MAIL = ("mail", {"to": "ada@example.org", "name": "Ada"}, "sent")


@pytest.mark.parametrize("tools", [TOOLS, None])
def test_a_copied_value_becomes_a_reference_and_one_from_the_request_or_equal_by_chance_does_not(tools):
    first = [("find", {"name": "Bo"}, ADA | {"email": "bo@example.org"}), FIND]
    second = [("mail", {"to": "ada@example.org", "name": "Ada"}, "sent"), ("pay", {"count": 1}, "paid")]
    _, catalogue, [example] = imported(talk("Find Bo and Ada, mail her and pay", first, second, tools=tools))
    assert example.steps[2].args == {"to": {"$step": "s2", "field": "email"}, "name": "Ada"}
    assert example.steps[3].args == {"count": 1}
    assert catalogue["find"].fields["rank"] == {"type": "integer"} and catalogue["pay"].parameters["count"].required


def test_skipped_conversations_are_counted_by_reason():
    broken = talk("Look for Ada", [FIND])
    broken["messages"][2]["tool_calls"][0]["function"]["arguments"] = '{"name": '
    done, _, examples = imported(
        talk("Find Ada", [FIND]),
        '{"messages": [',
        {"messages": 3},
        broken,
        talk("Hello"),
        talk("Sing", [("sing", {}, "la")]),
        talk("Pay", [("pay", {"count": "lots"}, "")]),
        talk("Find Ada", [("find", {"name": "Ada"}, {"error": "down"})]),
    )
    assert len(examples) == done.examples == 1 and list(done.skipped.values()) == [1] * 7
    assert sorted(done.first_lines.values()) == list(range(2, 9))


def test_a_log_of_api_calls_gives_each_turn_once_in_any_order():
    first = talk("Mail Ada", [FIND], [MAIL])
    whole = first | {"messages": first["messages"] + talk("Pay 3", [("pay", {"count": 3}, "paid")])["messages"][1:]}
    messages = whole["messages"]
    lines = [
        {"request": whole | {"messages": messages[:place]}, "response": {"choices": [{"message": message}]}}
        for place, message in enumerate(messages)
        if message["role"] == "assistant"
    ]
    for seed in range(5):
        done, _, examples = imported(*random.Random(seed).sample(lines, len(lines)), force=True)
        found = sorted((each.request, len(each.steps), len(each.history)) for each in examples)
        assert found == [("Mail Ada", 2, 0), ("Pay 3", 1, 7)] and not done.skipped


def spelt(shape, request, rounds):
    """The conversation that `talk` gives, as another library logs it."""
    tools, messages = [each["function"] for each in TOOLS], []
    for round, calls in enumerate(rounds):
        made = [(f"id{round}{i}", name, args, json.dumps(result)) for i, (name, args, result) in enumerate(calls)]
        if shape == "anthropic":
            uses = [{"type": "tool_use", "id": id, "name": name, "input": args} for id, name, args, _ in made]
            results = [
                {"type": "tool_result", "tool_use_id": c[0], "content": [{"type": "text", "text": c[3]}]} for c in made
            ]
            messages += [{"role": "assistant", "content": [{"type": "text", "text": "On it."}, *uses]}]
            messages += [{"role": "user", "content": results}]
        elif shape == "langchain":
            uses = [{"name": name, "args": args, "id": id, "type": "tool_call"} for id, name, args, _ in made]
            messages += [{"type": "ai", "data": {"content": "", "tool_calls": uses, "invalid_tool_calls": []}}]
            messages += [{"type": "tool", "content": c[3], "tool_call_id": c[0], "status": "success"} for c in made]
        elif shape == "hermes":
            uses = [f"<tool_call>\n{json.dumps({'name': c[1], 'arguments': c[2]})}\n</tool_call>" for c in made]
            results = [f'<tool_response>{{"name": "{c[1]}", "content": {c[3]}}}</tool_response>' for c in made]
            messages += [{"from": "gpt", "value": "\n".join(uses)}, {"from": "tool", "value": "\n".join(results)}]
        else:
            messages += [
                {"type": "function_call", "call_id": c[0], "name": c[1], "arguments": json.dumps(c[2])} for c in made
            ]
            messages += [{"type": "function_call_output", "call_id": c[0], "output": c[3]} for c in made]
    if shape == "hermes":
        system = {
            "from": "system",
            "value": f"Tools are in <tools></tools> tags. <tools>\n{json.dumps(TOOLS)}\n</tools>",
        }
        return {"conversations": [system, {"from": "human", "value": request}, *messages]}
    name = "input" if shape == "responses" else "messages"
    return {name: [{"role": "user", "content": request}, *messages], "tools": tools}


@pytest.mark.parametrize("seed", range(8))
def test_every_known_shape_gives_the_same_plan(seed):
    dice = random.Random(seed)
    names = dice.sample(["Ada", "Bo", "Zoë", "Kim"], dice.randint(1, 3))
    finds = [("find", {"name": name}, {"email": f"{dice.random()}@example.org"}) for name in names]
    mails = [("mail", {"to": result["email"], **args}, "sent") for _, args, result in dice.sample(finds, len(finds))]
    request, rounds = f"Mail {' and '.join(names)}", [finds, *dice.choice([[mails], [[mail] for mail in mails]])]
    [expected] = imported(talk(request, *rounds))[2]
    assert len(expected.steps) == 2 * len(names) and expected.steps[-1].needs
    for shape in ("anthropic", "langchain", "hermes", "responses"):
        _, catalogue, [example] = imported(spelt(shape, request, rounds), force=True)
        assert example.steps == expected.steps and len(catalogue) == len(TOOLS), shape


@pytest.mark.parametrize(
    "reply",
    [
        {"role": "model", "parts": [{"functionCall": {"name": "find", "args": {}}}]},
        {"role": "assistant", "content": [{"toolUse": {"name": "find", "input": {}}}]},
        {"role": "assistant", "content": "One moment.", "toolCalls": [{"name": "find"}]},
        {"role": "assistant", "tool_calls": [{"name": "find", "kwargs": {"name": "Ada"}}]},
        {"role": "assistant", "content": '[TOOL_CALLS] [{"name": "look"}]'},
        {"role": "assistant", "content": '<tool_call>{"name": "find", "argu'},
        {"role": "assistant", "content": '```json\n{"name": "look", "parameters": {}}\n```'},
        {"role": "assistant", "content": "[find(name=Ada)]"},
        {"role": "assistant", "content": None},
        {"role": "tool", "tool_call_id": "c9", "content": "Ada"},
    ],
)
def test_an_unknown_shape_is_never_taught_as_out_of_scope(reply):
    odd = {"messages": [{"role": "user", "content": "Look Ada up"}, reply], "tools": TOOLS}
    done, _, examples = imported(talk("Find Ada", [FIND]), odd, out_of_scope=True)
    assert len(examples) == done.skipped.total() == 1


def test_strict_modes_null_is_an_argument_left_out():
    strict = defined("find", name="string", city=["string", "null"])
    _, catalogue, [example] = imported(talk("Find Ada", [("find", {"name": "Ada", "city": None}, ADA)], tools=[strict]))
    assert example.steps[0].args == {"name": "Ada"} and not catalogue["find"].parameters["city"].required


@pytest.mark.parametrize(
    "failure",
    [
        {"isError": True, "content": []},
        "An error occurred while running the tool. Please try again. Error: down",
        "Error executing tool find: down",
        "TimeoutError: down",
        "Input validation error: 'name' is a required property",
        {"success": False},
    ],
)
def test_a_call_that_failed_and_was_made_again_is_not_taught(failure):
    _, catalogue, [example] = imported(talk("Mail Ada", [("find", {"nam": "Ada"}, failure)], [FIND], [MAIL]))
    assert [step.args for step in example.steps] == [FIND[1], {"to": {"$step": "s1", "field": "email"}, "name": "Ada"}]
    assert "email" in catalogue["find"].fields


PETS = ("find", {"name": "Ada"}, {"pets": [{"id": "cat-17"}, {"id": "dog-18"}], "owes": 500})


@pytest.mark.parametrize(
    ("asked", "rounds"),
    [
        ("If Ada has left, tell me, otherwise mail her", [[FIND], [MAIL]]),
        ("Mail Ada if she is still here", [[FIND]]),
        ("If I know an Ada, mail her", [[FIND]]),
        ("Mail Ada's oldest pet", [[PETS], [("mail", {"to": "cat-17", "name": "Ada"}, "")]]),
        ("Pay half of what Ada owes", [[PETS], [("pay", {"count": 250}, "")]]),
        ("Mail Ada her address", [[FIND], [("mail", {"to": "It is ada@example.org.", "name": "Ada"}, "")]]),
        ("Pay a tenth of what Ada owes", [[PETS], [("pay", {"count": 50}, "")]]),
        ("Mail Ada, provided that she is here", [[FIND], [MAIL]]),
        ("Wait for Ada", [[FIND], [FIND]]),
        ("Find Ada Lovelace", [[("find", {"name": "Ada"}, "Too many")], [("find", {"name": "Ada Lovelace"}, ADA)]]),
    ],
)
def test_calls_that_were_decided_from_a_result_are_handed_over(asked, rounds):
    done, _, [example] = imported(talk(asked, *rounds))
    assert example.hand_over and not example.steps and done.handed_over == 1


@pytest.mark.parametrize(
    ("asked", "rounds"),
    [
        ("If you can, mail Ada", [[FIND], [MAIL]]),
        ("Mail Ada: come if it rains", [[("mail", {"to": "Ada", "name": "Come if it rains."}, "sent")]]),
        ("If I pay 1,200, what is left?", [[("pay", {"count": 1200}, 7)]]),
        ("Find Ada and pay twelve", [[PETS], [("pay", {"count": 12}, "paid")]]),
        ("Find Ada, then Bo", [[FIND], [("find", {"name": "Bo"}, ADA)]]),
    ],
)
def test_calls_that_the_request_alone_decides_are_a_plan(asked, rounds):
    row = talk(asked, *rounds)
    row["messages"][-1] |= {"content": 'Action: done.\n```json\n{"name": "Ada"}\n```', "interaction": "last"}
    assert [step.tool for step in imported(row)[2][0].steps] == [call[0] for calls in rounds for call in calls]


def test_the_only_item_of_a_list_is_a_path():
    _, _, [example] = imported(talk("Mail Ada's cat", [FIND], [("mail", {"to": "cat-17", "name": "Ada"}, "")]))
    assert example.steps[1].args["to"] == {"$step": "s1", "field": "pets.0.id"}


def test_a_call_about_something_else_is_no_retry():
    done, _, examples = imported(
        talk("Find Ada", [FIND]), talk("Find Bo and Ada", [("find", {"name": "Bo"}, "Error: down")], [FIND])
    )
    assert len(examples) == 1 and done.skipped == {"a call failed": 1}


@pytest.mark.parametrize(
    "response", [{"error": {"code": 500}}, {"choices": [{"message": {"content": "I w"}, "finish_reason": "length"}]}]
)
def test_a_turn_that_broke_off_is_not_taught_from_its_earlier_lines(response):
    whole = talk("Mail Ada", [FIND], [MAIL])
    first, second = (whole | {"messages": whole["messages"][:end]} for end in (3, 4))
    _, _, examples = imported(talk("Find Ada", [FIND]), first, {"request": second, "response": response})
    assert [example.request for example in examples] == ["Find Ada"]


def test_responses_that_name_the_one_before_are_one_conversation():
    ask, find, found, mail, _ = spelt("responses", "Mail Ada", [[FIND], [MAIL]])["input"]
    _, _, [example] = imported(
        {"request": {"input": ask["content"]}, "response": {"id": "r1", "output": [find]}},
        {"request": {"input": [found], "previous_response_id": "r1"}, "response": {"id": "r2", "output": [mail]}},
    )
    assert [step.needs for step in example.steps] == [[], ["s1"]]


def test_what_came_before_a_request_is_its_history():
    later, own = talk("Find Ada", [FIND]), talk("Find me", [("find", {"name": "user-77"}, ADA)])
    later["messages"][1:1] = [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "Who shall I find?"}]
    own["messages"][0]["content"] = "The user is user-77."
    _, _, examples = imported(later, own | {"timestamp": "2031-05-06T15:00:00+05:30"}, out_of_scope=True)
    histories = [[message["content"] for message in example.history] for example in examples]
    assert histories == [["Help.", "hi", "Who shall I find?"], ["The user is user-77."]]
    assert examples[1].now.isoformat() == "2031-05-06T15:00:00+05:30"


def test_one_torn_character_spoils_only_its_line():
    line = json.dumps(talk("Find Zoë", [("find", {"name": "Zoë"}, ADA)]), ensure_ascii=False).encode()
    Path("talks.jsonl").write_bytes(b"\xef\xbb\xbf" + line + b"\r\n" + line[: line.index(b"\xc3") + 1])
    assert import_conversations("talks.jsonl", "out").first_lines == {"not valid JSON": 2}
    assert read_examples("out", read_tools("out/tools.json"))[0].request == "Find Zoë"


def test_a_key_in_an_argument_is_neither_stored_nor_taught():
    Path(".env").write_text("MY_KEY=hunter2hunter2")
    _, _, [example] = imported(talk("Find my key", [("find", {"name": "hunter2hunter2"}, ADA)]))
    assert example.hand_over and "hunter2" not in Path("out/examples.jsonl").read_text()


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

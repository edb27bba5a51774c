import pytest

from orchestai import BaseWorker, WorkerError, WorkerOutput
from orchestai.core.errors import InputError
from orchestai.core.settings.workers import ToolSettings
from orchestai.core.tool import Tool
from orchestai.toolbox.tools import TOOLS
from orchestai.workers.prompted import PromptedWorker


class Chat(BaseWorker):
    name = identity = "chat"

    def __init__(self, reply='["owls"]'):
        self.reply = reply

    def process(self, args):
        self.turns = [(message["role"], message["content"]) for message in args["messages"]]
        return WorkerOutput(self.reply)


def worker(chat, *examples):
    return PromptedWorker(TOOLS["keywords"], ToolSettings(prompt="Terms in: {text}", examples=examples), chat)


def test_examples_are_earlier_turns_and_part_of_the_cache_s_key():
    chat, example = Chat(), {"args": {"text": "Cats {text}"}, "output": ["cats"]}
    assert worker(chat, example).process({"text": "Owls"}).output == ["owls"]
    assert chat.turns[1:] == [("user", "Terms in: Cats {text}"), ("assistant", '["cats"]'), ("user", "Terms in: Owls")]
    assert worker(chat, example).identity != worker(chat).identity


@pytest.mark.parametrize(("args", "message"), [({"txt": "a"}, "did you mean 'text'"), ({}, "no 'text'")])
def test_an_example_must_fit_the_tool(args, message):
    with pytest.raises(InputError, match=rf"tools.keywords.examples.0.args: .*{message}"):
        worker(Chat(), {"args": args, "output": []})


@pytest.mark.parametrize(
    ("kind", "reply", "value"),
    [
        ("number", "-4100.25", -4100.25),
        ("boolean", "```json\ntrue\n```", True),
        ("string", '"Quoted"', '"Quoted"'),
        ("number", "4,100.25", None),
        ("number", ".5", None),
        ("integer", "2.75", None),
        ("boolean", "That is not true", None),
        ("array", '{"rows": [1, 2], "more": [3', None),
    ],
)
def test_the_whole_reply_is_the_value_or_the_attempt_fails(kind, reply, value):
    process = PromptedWorker(Tool("ask", returns={"type": kind}), ToolSettings(prompt="Well?"), Chat(reply)).process
    if value is None:
        with pytest.raises(WorkerError, match="does not fit"):
            process({})
    else:
        assert process({}).output == value


def test_a_text_of_a_stated_format_is_that_and_no_more():
    def asked(reply):
        tool = Tool("ask", returns={"type": "string", "format": "date"})
        return PromptedWorker(tool, ToolSettings(prompt="When?"), Chat(reply)).process({}).output

    assert asked("2031-05-06") == asked('"2031-05-06"') == "2031-05-06"
    with pytest.raises(WorkerError, match="does not fit"):
        asked("It is on 2031-05-06")

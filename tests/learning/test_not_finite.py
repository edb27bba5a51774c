"""A call whose argument JSON cannot hold is skipped, and the rest of its file is imported."""

import json

import pytest
from support.commands import orchestai  # noqa: F401
from support.runs import workspace  # noqa: F401


@pytest.mark.parametrize("number", [float("nan"), float("inf")])
def test_it_is_not_taught(number, tmp_path, orchestai):  # noqa: F811
    def conversation(request, n):
        call = {"id": "c", "function": {"name": "scale", "arguments": {"n": n}}}
        return {"messages": [{"role": "user", "content": request}, {"role": "assistant", "tool_calls": [call]}]}

    (tmp_path / "log.jsonl").write_text(
        "\n".join(map(json.dumps, [conversation("Scale it", number), conversation("Scale by 2.5", 2.5)]))
    )
    assert orchestai("data", "import", "log.jsonl", "--out", "out")[0] == 0
    taught = [json.loads(line) for line in (tmp_path / "out/examples.jsonl").read_text().splitlines()]
    assert [example["request"] for example in taught if example.get("steps")] == ["Scale by 2.5"]

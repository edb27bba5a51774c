"""A fuzzer for the readers of users' files. Each mutated file must be read, or be refused with an InputError.

    python tests/support/fuzz.py examples conversations settings plans studies --seconds 600

Seconds are CPU time, for each reader. An input that crashes, passes the cap on memory or is slow is kept in `--out`.
"""

import argparse
import csv
import io
import json
import os
import resource
import signal
import tempfile
import time
import traceback
import zipfile
from contextlib import chdir, suppress
from itertools import count, islice
from pathlib import Path
from random import Random

import yaml

from orchestai.core.catalogue import Catalogue
from orchestai.core.errors import InputError
from orchestai.learning.importing import import_conversations
from orchestai.research.studies.definition import load_study
from orchestai.research.studies.trials import settings_of
from orchestai.storage.examples import read_examples
from orchestai.storage.plans import read_plan
from orchestai.storage.settings import load_settings
from orchestai.storage.tools import read_tools

SLOW_S = 5
TOOL = {"name": "find", "parameters": {"type": "object", "properties": {"q": {"type": "string"}, "n": {}}}}
CATALOGUE = Catalogue([TOOL])
ASK = {"role": "user", "content": "Find Ada, twice"}
CALL = {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "find", "arguments": {"q": "Ada"}}}]}
RESULT = {"role": "tool", "tool_call_id": "c", "content": {"rows": [{"id": "a-17"}], "n": 2}}
USE = {"role": "assistant", "content": [{"type": "tool_use", "id": "u", "name": "find", "input": {"q": "a-17"}}]}
FAILED = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "u", "is_error": True}]}
TAGGED = {"from": "gpt", "value": '<tool_call>{"name": "find", "arguments": {"n": [1]}}</tool_call>'}
ITEM = {"type": "function_call", "call_id": "c", "name": "find", "arguments": '{"q": null}'}
PING = [ASK | {"content": "Ping"}, {"role": "assistant", "function_call": {"name": "ping"}}]
CONVERSATIONS = [
    {"messages": [ASK, CALL, RESULT, USE], "tools": [TOOL], "system": "Help", "timestamp": 1, "model": "m"},
    {"request": {"messages": [ASK, CALL, RESULT]}, "response": {"choices": [{"message": USE}], "usage": {}}},
    [{"type": "human", "data": ASK}, USE, FAILED, USE, ASK, {"role": "assistant", "content": "Who?"}, ASK, CALL],
    {"conversations": [{"from": "system", "value": f"<tools>{json.dumps(TOOL)}</tools>"}, ASK, TAGGED]},
    {"request": {"input": "Find", "tools": [TOOL]}, "response": {"id": "r", "output": [ITEM]}},
]
STEPS = [
    {"id": "a", "tool": "find", "args": {"q": {"$input": "a.txt"}}},
    {"id": "b", "tool": "find", "args": {"n": [{"$step": "a", "field": "0.id"}, 1]}, "after": ["a"]},
]
EXAMPLE = {"request": "Find", "steps": STEPS, "inputs": ["a.txt"], "tools": [TOOL], "now": "2031-05-06", "id": 1}
EXAMPLE |= {"history": [ASK, CALL, RESULT | {"content": "a-17"}], "hand_over": False, "tags": ["x"]}
SETTINGS = [
    {"preset": "groq", "planner": {"epochs": 2}, "execution.budget_usd": 1.5, "router": {"reward": "classic"}},
    {
        "workers": {
            "a": {"llm": "openai/a", "api_base": "http://localhost", "usd_per_million": {"input": 1, "output": 2}}
        },
        "task_types": {"spec": "a"},
        "tools": {"b": {"prompt": "{q}", "pool": "a", "examples": [{"args": {"q": 1}, "output": 2}], "returns": {}}},
    },
    {"tune": {"space": {"top_p": {"low": 0.1, "high": 1}, "stop": [["."]]}, "tools": {"b": {"strategy": "x"}}}},
    {"mcpServers": {"a": {"command": "x", "args": [1], "env": {"KEY": "${KEY}"}}}, "server": {"port": 1}},
]
STAGES = {"a": {"grid": {"x.y": [1, 2]}}, "b": {"needs": {"p": {"stage": "a", "match": ["x"]}, "q": "a"}}}
STUDY = {"name": "s", "notebook": "a.ipynb", "parameters": {"x": {"y": 1}}, "list": [{"z": 1}], "data": "d"}
SEARCH = {"metric": "m", "space": {"a": [1], "b": {"low": 1, "high": 2, "log": True}}}
STUDIES = [STUDY | {"stages": STAGES, "seeds": 2}, STUDY | {"search": SEARCH, "stopping": {}, "metrics": ["m"]}]

ODD = [None, True, 0, -1, 1.5, 1e308, float("nan"), 10**400, [], {}, [[]], ".", "²", "\0", "\ud83d", "\x1b[2J", "", " "]
ODD += ["$step", "$ref", "#", "[", "{}", "[1]", "a.b", "a>b", "9" * 30, "0001-01-01", "type", "role", "text", "(?<"]
PIECES = [*"[]{}:,-?|>#'\"\n\r\t\0 1.\\;", "&a ", "*a", "<<: ", "!!int ", "\\ud83d", "é", "\ufeff", "<think>", "sk-"]


def examples(path):
    for example in read_examples(path, CATALOGUE):
        [again] = read_examples([json.loads(json.dumps(example.model_dump(), default=str))], CATALOGUE)
        assert again.model_dump_json() == example.model_dump_json()


def conversations(path):
    """One line never spoils another, and what is imported can be read."""
    with path.open("a") as file:
        file.write(f"\n{json.dumps(PING)}")
    try:
        done = import_conversations(path, "out", out_of_scope=True, force=True)
        found = read_examples("out/examples.jsonl", read_tools("out/tools.json"))
    except InputError as error:
        raise AssertionError(str(error)) from None
    assert len(found) == done.examples and found[-1].request == "Ping"


def settings(path):
    loaded = load_settings(path)
    assert load_settings([loaded]).model_dump() == loaded.model_dump() or "nan" in str(loaded)


def plans(path):
    plan = read_plan(path)
    str(plan), plan.to_svg(), plan.check(CATALOGUE, {"a.txt": "text"})


def studies(path):
    study = load_study(path)
    for stage in study.resolved_stages().values():
        list(islice(settings_of(study, stage), 100))


READERS = {
    "examples": (examples, [EXAMPLE, EXAMPLE | {"tools": "find", "steps": "find > find"}], ["jsonl", "csv", "ods"]),
    "conversations": (conversations, CONVERSATIONS, ["jsonl"]),
    "settings": (settings, SETTINGS, ["yaml", "json"]),
    "plans": (plans, [{"steps": STEPS, "confidence": 0.5, "source": "llm", "missing": ["a.n"]}], ["json", "yaml"]),
    "studies": (studies, STUDIES, ["yaml", "json"]),
}


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def reshaped(value, others, dice):
    """A copy with a few parts dropped, renamed, repeated, nested, or replaced by odd ones or by those of `others`."""
    value = json.loads(json.dumps(value))
    for _ in range(dice.choice([0, 1, 1, 1, 2, 3])):
        holder, key = dice.choice(list(places(value)) or [([0], 0)])
        donor, name = dice.choice(list(places(others)))
        part = json.loads(json.dumps(dice.choice([donor[name], dice.choice(ODD)])))
        match dice.randrange(8):
            case 0:
                del holder[key]
            case 1 if isinstance(holder, dict):
                holder[str(dice.choice([name, dice.choice(ODD)]))] = dice.choice([holder[key], part])
            case 2 if isinstance(holder[key], str | list) and len(str(holder[key])) < 500:
                holder[key] = holder[key] * dice.choice([2, 3, 70])
            case 3:
                holder[key] = dice.choice([[holder[key]], {str(name): holder[key]}, json.dumps(holder[key])])
            case _:
                holder[key] = part
    return value


def garbled(data, dice):
    """Bytes with a few stretches cut, changed, or repeated far enough to show what is not linear."""
    for _ in range(dice.choice([0, 0, 0, 1, 1, 4])):
        start = dice.randrange(len(data) + 1)
        end = start + dice.choice([0, 1, 1, 8, 60])
        piece = dice.choice([b"", dice.randbytes(1), dice.choice(PIECES).encode(), data[start:end]])
        data = data[:start] + piece * dice.choice([1] * 40 + [2, 150, 20_000 // (len(piece) or 1)]) + data[end:]
    return data


def spelt(value, suffix, dice):
    if suffix.startswith("json") or not isinstance(value, dict):
        return garbled(json.dumps(value).encode(), dice)
    if suffix == "yaml":
        return garbled(yaml.safe_dump(value, default_flow_style=dice.choice([False, None])).encode(), dice)
    rows = [list(value), [cell if isinstance(cell, str) else json.dumps(cell) for cell in value.values()]]
    if suffix == "csv":
        csv.writer(text := io.StringIO(), delimiter=dice.choice(",;\t")).writerows(rows)
        return garbled(text.getvalue().encode(dice.choice(["utf-8", "utf-16", "cp1252"]), "replace"), dice)
    cell = '<table:table-cell table:number-columns-repeated="1" office:value-type="string"><text:p>{}</text:p>'
    cells = ("".join(f"{cell.format(each)}</table:table-cell>" for each in row) for row in rows)
    body = "".join(f'<table:table-row table:number-rows-repeated="1">{each}</table:table-row>' for each in cells)
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        sheet = f'<d><table:table table:name="a">{body}</table:table></d>'.encode(errors="replace")
        archive.writestr("content.xml", garbled(sheet, dice))
    return garbled(data.getvalue(), dice)


def attempt(name, seed):
    """Give a reader one input, as `input.*` in the current folder, and say whether it was read."""
    (read, originals, suffixes), dice = READERS[name], Random(seed)
    suffix = dice.choice(suffixes)
    for earlier in Path().glob("input.*"):
        earlier.unlink()
    (path := Path(f"input.{suffix}")).write_bytes(
        spelt(reshaped(dice.choice(originals), originals, dice), suffix, dice)
    )
    with suppress(InputError):
        read(path)
        return True
    return False


class Slow(BaseException):
    pass


def too_slow(*_):
    raise Slow


def search(name, seconds, first_seed, out):
    began, read, faults = time.process_time(), 0, set()
    for tried in count():
        if (spent := time.process_time() - began) >= seconds:
            return f"{name}: {tried:,} inputs in {spent:.0f} CPU seconds, {read:,} of them read; {len(faults)} faults"
        signal.setitimer(signal.ITIMER_PROF, SLOW_S)
        try:
            read += attempt(name, seed := first_seed + tried)
        except KeyboardInterrupt:
            seconds = 0
        except BaseException as error:  # a panic in Rust is no Exception
            where = traceback.extract_tb(error.__traceback__)[-1]
            if (fault := (type(error), where.filename, where.lineno, str(error)[-20:])) not in faults:
                faults.add(fault)
                out.mkdir(parents=True, exist_ok=True)
                for file in Path().glob("input.*"):
                    (out / f"{name}-{seed}{file.suffix}").write_bytes(file.read_bytes())
                print(f"{name}, seed {seed}, {where.filename}:{where.lineno}: {error!r:.300}", flush=True)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("readers", nargs="+", choices=READERS)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0, help="of the first input")
    parser.add_argument("--memory-mb", type=int, default=1024)
    parser.add_argument("--out", type=lambda text: Path(text).absolute(), default="runs/fuzz")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_AS, (options.memory_mb << 20,) * 2)
    signal.signal(signal.SIGPROF, too_slow)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ["ORCHESTAI_WORKSPACE"] = scratch
        for reader in options.readers:
            print(search(reader, options.seconds, options.seed, options.out), flush=True)

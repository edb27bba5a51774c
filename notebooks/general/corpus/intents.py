"""Sets of short requests labelled with an intent, and perhaps slots. An intent is a tool, and a slot a parameter."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from corpus.common import Json, distinct, each, example, files, record, rows, steps, tool
from orchestai.core.examples import Example
from orchestai.core.plan import Step

Slots = list[tuple[str, Any]]
Parse = tuple[str, list[tuple[str, Slots]]]  # a request, and its intents in the order of their calls

COUNTS = ("party_size_number", "rating_value", "best_rating")
NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]


@cache
def descriptions() -> Json:
    return yaml.safe_load(Path(__file__).with_name("descriptions.yaml").read_text(encoding="utf-8"))


def metatool() -> list[Example]:
    paths = files("metatool")
    with paths["data/all_clean_data.csv"].open(encoding="utf-8", newline="") as file:
        table = [(row["Query"], row["Tool"]) for row in csv.DictReader(file)]
    return bare("metatool", table, rows(paths["plugin_des.json"]))


def clinc() -> list[Example]:
    splits = rows(files("clinc")["data_oos_plus.json"]).values()
    table = [(request, None if intent == "oos" else intent) for split in splits for request, intent in split]
    return bare("clinc", table, descriptions()["clinc"])


def bare(source: str, table: Iterable[tuple[str, str | None]], described: dict[str, str]) -> list[Example]:
    tools = [tool(name, description, {}) for name, description in described.items()]
    plans = {name: [Step(id="s1", tool=name)] for name in described}

    def read(row: tuple[str, str | None], id: str) -> Iterator[Example]:
        request, name = row
        yield example(id, request, tools, plans[name] if name else [], bare=bool(name))

    return distinct(each(source, table, read))


def snips() -> list[Example]:
    parses: list[Parse] = []
    for path in files("snips").values():
        [(intent, table)] = rows(path).items()
        for parts in (row["data"] for row in table):
            slots = [(part["entity"], part["text"].strip()) for part in parts if "entity" in part]
            slots = [(s, NUMBERS.index(v.lower()) if s in COUNTS and v.lower() in NUMBERS else v) for s, v in slots]
            parses.append(("".join(part["text"] for part in parts), [(intent, slots)]))
    return slotted("snips", parses)


def slurp() -> list[Example]:
    parses: list[Parse] = []
    for row in (row for path in files("slurp").values() for row in rows(path)):
        slots = re.findall(r"\[(\w+) : (.*?)\]", row["sentence_annotation"])
        if all(words in row["sentence"] for _, words in slots):  # some sentences were edited after annotation
            parses.append((row["sentence"], [(f"{row['scenario']}_{row['action']}", slots)]))
    return slotted("slurp", parses)


def slotted(source: str, parses: list[Parse], *, least: int = 3) -> list[Example]:
    """Examples over one catalogue. An intent's parameters are the slots that it is seen with `least` times."""
    tools = catalogue(source, parses, least)
    takes = {tool["name"]: tool["inputSchema"]["properties"] for tool in tools}

    def read(parse: Parse, id: str) -> Iterator[Example]:
        calls = []
        for intent, slots in parse[1]:
            args = grouped(slots)
            for slot, values in args.items():
                if takes[intent][slot]["type"] != "array":
                    [args[slot]] = values
            calls.append((intent, args))
        yield example(id, parse[0], tools, steps(calls, tools))

    return distinct(each(source, parses, read))


def catalogue(source: str, parses: list[Parse], least: int) -> list[Json]:
    described = descriptions()[source]
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    repeats: Counter[tuple[str, str]] = Counter()
    for intent, slots in (call for _, calls in parses for call in calls):
        values = grouped(slots)
        uses[intent].update(values.keys())
        repeats.update((intent, slot) for slot in values if len(values[slot]) > 1)

    def parameter(intent: str, slot: str) -> Json:
        often = repeats[intent, slot] > 0.15 * uses[intent][slot]
        kind = "list[str]" if often else "int" if slot in COUNTS else "str"
        return {"type": kind, "description": described["slots"][slot]}

    return [
        tool(intent, text, record({s: parameter(intent, s) for s, n in sorted(uses[intent].items()) if n >= least}))
        for intent, text in described["intents"].items()
        if intent in uses
    ]


def grouped(slots: Slots) -> Json:
    values: Json = {}
    for slot, value in slots:
        values.setdefault(slot, []).append(value)
    return values

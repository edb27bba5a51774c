"""TOPv2, in which an intent inside a slot is an earlier step."""

import re
from collections.abc import Iterator

from corpus.common import example, files
from corpus.intents import Parse, Slots, catalogue, grouped, slotted
from orchestai.core.examples import Example
from orchestai.core.plan import Step

TRAINED = ("alarm", "event", "messaging", "music", "navigation", "timer")
HELD_OUT = ("reminder", "weather")


def train() -> list[Example]:
    return slotted("topv2", [parse for domain in TRAINED for parse in _parses(domain)])


def held_out() -> dict[str, list[Example]]:
    """Every row of each held-out domain, over that domain's tools. A slot that is given twice holds a list."""
    return {domain: list(_whole(domain)) for domain in HELD_OUT}


def _whole(domain: str) -> Iterator[Example]:
    parses = _parses(domain)
    tools = catalogue("topv2", parses, least=1)
    takes = {tool["name"]: tool["inputSchema"]["properties"] for tool in tools}
    for number, (request, calls) in enumerate(parses):
        plan = []
        for i, (intent, slots) in enumerate(calls, 1):
            lists = grouped(slots).items()
            args = {s: v if len(v) > 1 or takes[intent][s]["type"] == "array" else v[0] for s, v in lists}
            plan.append(Step(id=f"s{i}", tool=intent, args=args))
        yield example(f"topv2-{domain}-{number}", request, tools, plan, tags=[domain])


def _parses(domain: str) -> list[Parse]:
    lines = files("topv2")[f"{domain}_eval.tsv"].read_text(encoding="utf-8").splitlines()[1:]
    return [parse(*line.split("\t")[1:]) for line in lines]


def parse(request: str, tree: str) -> Parse:
    tokens = iter(tree.split())
    calls: list[tuple[str, Slots]] = []

    def intent(name: str) -> dict[str, str]:
        slots: Slots = []
        while (token := next(tokens)) != "]":
            if token.startswith("[SL:"):
                slots += [(token[4:].lower(), value) for value in slot()]
        calls.append((name, slots))
        return {"$step": f"s{len(calls)}"}

    def slot() -> list[str] | list[dict[str, str]]:
        words, inner = [], []
        while (token := next(tokens)) != "]":
            if token.startswith("[IN:"):
                inner.append(intent(token[4:].lower()))
            else:
                words.append(token)
        # The tree's words are tokenised ("5 : 30"), and a value should be as the user wrote it.
        found = re.search(r"\s*".join(map(re.escape, words)), request)
        return inner or [found[0] if found else " ".join(words)]

    intent(next(tokens)[4:].lower())
    return request, [] if any(name.startswith("unsupported") for name, _ in calls) else calls

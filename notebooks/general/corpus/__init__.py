"""The general planner's data: many sets read as examples, and split so that dev's tools are unseen."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

import written

from corpus import bfcl, calls, dialogues, intents, sgd, topv2
from corpus.common import DATA, LISTING, Json, files, normal, rows, schema, share, tool
from orchestai.core.examples import Example
from orchestai.research.planning_data import planning_data

Sources = dict[str, list[Example]]

MANY_TOOLS: dict[str, Callable[[], list[Example]]] = {
    "xlam": calls.xlam,
    "toolace": dialogues.toolace,
    "glaive": dialogues.glaive,
    "toolrl": dialogues.toolrl,
    "sealtools": calls.sealtools,
    "hammerbench": dialogues.hammerbench,
    "acebench": dialogues.acebench,
    "apibank": dialogues.apibank,
    "toolalpaca": calls.toolalpaca,
    "metatool": intents.metatool,
    "clinc": intents.clinc,
}
DEV_TOOLS, DEV_CATALOGUES, DEV_SCENARIOS = 0.06, 0.08, ("social", "takeaway", "transport")
RARE = 4  # rows that call a tool

_name = cache(normal)


class Reserved(NamedTuple):
    """Normalised requests and tool names that some data must not hold."""

    requests: set[str]
    names: set[str]


def load() -> dict[str, Sources]:
    """The `train` and `dev` examples of each source."""
    parts = {"written": (own("*.txt")["train"]["written"], own("*.txt")["dev"]["written"])}
    parts |= {name: _by_tool(read()) for name, read in MANY_TOOLS.items()}
    parts |= {
        "nestools": (calls.nestools(1, 600), calls.nestools(601, 700)),
        "snips": (intents.snips(), []),
        "slurp": _parted(intents.slurp(), lambda e: e.steps[0].tool.startswith(DEV_SCENARIOS)),
        "topv2": (topv2.train(), []),
        "sgd": (sgd.train(), sgd.dev()),
        "toolbox": (_toolbox(), []),
    }
    return separate({name: part[0] for name, part in parts.items()}, {name: part[1] for name, part in parts.items()})


@cache
def own(pattern: str) -> dict[str, Sources]:
    """Some files of the project's own catalogues, which need no download."""
    examples = [e for path in sorted(DATA.glob(f"catalogues/{pattern}")) for e in written.check(path)[0]]
    train, dev = _parted(examples, lambda e: share(e.tags[0]) < DEV_CATALOGUES)
    return {"train": {"written": train}, "dev": {"written": dev}}


def separate(train: Sources, dev: Sources, tests: Reserved | None = None) -> dict[str, Sources]:
    """Take what the tests hold out of both splits, and what dev holds out of train."""
    tests = tests or reserved()
    dev = {name: kept for name, examples in dev.items() if (kept := list(_without(examples, tests)))}
    held = _held(dev)
    both = Reserved(tests.requests | held.requests, tests.names | held.names)
    return {"train": {name: list(_without(examples, both)) for name, examples in train.items()}, "dev": dev}


def leaks(data: dict[str, Sources], tests: Reserved | None = None) -> list[str]:
    """Each row that holds what a test set or, for a training row, dev reserves. It quotes neither."""
    tests = tests or reserved()
    found = []
    for split, owner, banned in (
        ("train", "test", tests),
        ("dev", "test", tests),
        ("train", "dev", _held(data["dev"])),
    ):
        clean: dict[int, bool] = {}
        for e in (e for examples in data[split].values() for e in examples):
            if id(e.tools) not in clean:
                clean[id(e.tools)] = banned.names.isdisjoint(_name(tool["name"]) for tool in e.tools or [])
            if normal(e.request) in banned.requests:
                found.append(f"{split} row {e.id} has a {owner} request")
            if not clean[id(e.tools)] or not banned.names.isdisjoint(_called(e)):
                found.append(f"{split} row {e.id} has a {owner} tool")
    return found


@cache
def reserved() -> Reserved:
    """Every test set's requests, and the names of BFCL's tools (but SGD's) and of TOPv2's held-out ones."""
    leaderboard = [e for examples in bfcl.load().values() for e in examples]
    domains = [e for examples in topv2.held_out().values() for e in examples]
    own = [e for name in ("toolbox", "office", "ultratool", "nestools") for e in planning_data(name, LISTING).test]
    names = {tool["name"] for e in leaderboard for tool in e.tools or [] if not bfcl.SGD_NAME.fullmatch(tool["name"])}
    names |= {e.steps[-1].tool for e in domains if e.steps}
    requests = {normal(e.request) for e in leaderboard + domains + own + sgd.test()}
    return Reserved(requests - {""}, set(map(normal, names)) - {""})


def distractors() -> list[Json]:
    """The tools of real MCP servers, which no row calls. One that shares a test tool's name is left out."""
    servers = [server for row in rows(files("livemcpbench")["tools.json"]) for server in row["tools"].values()]
    found = [tool(t["name"], t["description"], schema(t["inputSchema"])) for s in servers for t in s["tools"]]
    return list({id(tool): tool for tool in found if normal(tool["name"]) not in reserved().names}.values())


def _toolbox() -> list[Example]:
    """The only source with attachments."""
    data = planning_data("toolbox", LISTING)
    tools = data.tools.definitions()
    return [e.model_copy(update={"tools": tools, "id": f"toolbox-{i}"}) for i, e in enumerate(data.train) if e.steps]


def _parted(examples: list[Example], is_dev: Callable[[Example], bool]) -> tuple[list[Example], list[Example]]:
    return [e for e in examples if not is_dev(e)], [e for e in examples if is_dev(e)]


def _by_tool(examples: list[Example]) -> tuple[list[Example], list[Example]]:
    """A row's first tool decides, or dev would hold few plans of several tools.

    Its other tools then leave training too, so they must be rare ones.
    """
    uses = Counter(name for e in examples for name in _called(e))

    def is_dev(e: Example) -> bool:
        tools = e.tools or []
        if not e.steps:  # where one catalogue serves every row, it cannot decide
            return share(normal(e.request) if len(tools) > 100 else _name(tools[0]["name"])) < DEV_TOOLS
        names = [_name(step.tool) for step in e.steps]
        return share(names[0]) < DEV_TOOLS and all(share(name) < DEV_TOOLS or uses[name] <= RARE for name in names)

    return _parted(examples, is_dev)


def _held(dev: Sources) -> Reserved:
    """Sources copy each other's requests, at times under masked names, so dev reserves those that call too."""
    examples = [e for examples in dev.values() for e in examples]
    requests = {normal(e.request) for e in examples if e.steps and not e.history}
    return Reserved(requests - {""}, {_name(step.tool) for e in examples for step in e.steps})


def _called(example: Example) -> set[str]:
    earlier = [call["function"]["name"] for message in example.history for call in message.get("tool_calls", ())]
    return set(map(_name, earlier + [step.tool for step in example.steps]))


def _without(examples: Iterable[Example], banned: Reserved) -> Iterator[Example]:
    catalogues: dict[int, list[Json]] = {}  # so that rows which shared a list still do
    for e in examples:
        offered = e.tools or []
        if id(offered) not in catalogues:
            catalogues[id(offered)] = [tool for tool in offered if _name(tool["name"]) not in banned.names]
        tools = catalogues[id(offered)]
        maybe_needed = e.hand_over and len(tools) < len(offered)
        if tools and not maybe_needed and normal(e.request) not in banned.requests and not banned.names & _called(e):
            yield e.model_copy(update={"tools": tools})

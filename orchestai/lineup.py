"""The line-up: the planner, the router and the prompts that serve a run.

Each is what the user gave, or else the live version, or else what ships. A run keeps one line-up from start to end, and
an approval makes a new one, so no run sees half of a switch.
"""

import json
import os
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from orchestai import toolbox
from orchestai.core.catalogue import Catalogue, Tools
from orchestai.core.errors import InputError, unknown
from orchestai.core.examples import BasePlanner
from orchestai.core.inputs import PathLike
from orchestai.core.plan import Plan
from orchestai.core.policy import Policy
from orchestai.core.result import StepResult
from orchestai.core.settings import Settings
from orchestai.core.tool import Tool
from orchestai.core.worker import BaseWorker
from orchestai.execution.cache import Cache
from orchestai.execution.executor import Executor
from orchestai.execution.lanes import Lanes
from orchestai.execution.run import Run
from orchestai.planning.fallback import Fallback
from orchestai.routing.static import StaticPolicy
from orchestai.storage.files import workspace
from orchestai.storage.parts import resolve
from orchestai.storage.tools import read_tools
from orchestai.storage.versions import PROMPTS, Kind, Version, Versions
from orchestai.toolbox.tools import TOOLS
from orchestai.workers import assemble
from orchestai.workers.llm import chosen_for
from orchestai.workers.pools import Pools, Prompts, reprompted


@dataclass
class Given:
    """What stays the same from one line-up to the next."""

    settings: Settings
    catalogue: Catalogue
    pools: Pools
    builtin: list[str]
    toolbox_only: bool
    planner: BasePlanner | PathLike | None
    router: Any  # a Router, its folder, a Policy, or None
    cache: Cache | None
    lanes: Lanes = field(default_factory=Lanes)

    @classmethod
    def of(
        cls,
        settings: Settings,
        tools: Tools | None,
        planner: BasePlanner | PathLike | None,
        router: Any,
        workers: Mapping[str, Sequence[BaseWorker]],
        versions: Versions,
    ) -> "Given":
        if tools is None and planner is not None:
            planner = _loaded(planner, settings)
            tools = planner.catalogue
        elif tools is None and (live := versions.live().get("planner")):
            tools = versions.show(live).folder / "planner/tools.json"
        given = TOOLS if tools is None else read_tools(tools)
        builtin = [name for name, tool in given.items() if _is_builtin(tool)]
        local = toolbox.local_workers(settings) if builtin else {}
        given = Catalogue(TOOLS[name] if name in builtin else tool for name, tool in given.items())
        catalogue, pools = assemble(given, settings, {name: local[name] for name in builtin})
        for name, pool in workers.items():
            if name not in catalogue:
                raise InputError(f"workers: {unknown('tool', name, catalogue)}")
            pools[name] = list(pool)
        cache = Cache(workspace() / "cache", settings.cache.max_mb) if settings.cache.enabled else None
        return cls(settings, catalogue, pools, builtin, len(builtin) == len(given) > 0, planner, router, cache)


class Lineup:
    def __init__(self, given: Given, versions: Versions, before: "Lineup | None" = None) -> None:
        """`before` is the line-up that this one follows. What has not changed since is not loaded again."""
        self.given, self.settings, self.catalogue = given, given.settings, given.catalogue
        self.has_llm = self.settings.fallback.enabled and chosen_for(self.settings, "planning") is not None
        self.stamp = versions.stamp()
        pinned = {"planner": given.planner, "router": given.router}
        live = {kind: versions.show(id) for kind, id in versions.live().items() if pinned.get(kind) is None}
        if "planner" in live and not self.catalogue.keys() & read_tools(live["planner"].folder / "planner/tools.json"):
            del live["planner"]  # it was made for other tools altogether
        self.versions: dict[Kind, Version] = live
        self.ids = {kind: version.id for kind, version in live.items()}

        self._lock = threading.Lock()
        self._planners: tuple[BasePlanner | None, Fallback] | None = None
        if before and before.ids.get("planner") == self.ids.get("planner"):
            self._planners = before._planners
        self.prompts: Prompts = {}
        if "prompts" in live:
            self.prompts = json.loads((live["prompts"].folder / PROMPTS).read_bytes())
        self.pools = reprompted(given.pools, self.catalogue, self.settings, self.prompts)
        self.policy = self._policy()
        self.executor = Executor(self.catalogue, self.pools, self.policy, given.cache, given.lanes)

    def planners(self) -> tuple[BasePlanner | None, Fallback]:
        """The learned planner, if there is one, and the fallback. They are loaded on first use."""
        with self._lock:
            if self._planners is None:
                source = self.versions["planner"].folder / "planner" if "planner" in self.ids else self.given.planner
                if source is None and self.given.toolbox_only:
                    source = toolbox.PLANNER
                planner = None if source is None else _loaded(source, self.settings)
                if planner is not None and planner.catalogue.definitions() != self.catalogue.definitions():
                    planner = planner.with_tools(self.catalogue)
                examples = planner.examples if planner is not None and self.has_llm else []
                self._planners = planner, Fallback(self.catalogue, examples, self.settings.fallback)
            return self._planners

    def rehearse(self, plan: Plan, run: Run, pools: Pools) -> dict[str, StepResult]:
        """Run a plan with some other pools, to measure them. Nothing is cached, journalled or logged."""
        executor = Executor(self.catalogue, self.pools | pools, StaticPolicy(), None, self.given.lanes)
        executor.check(plan, run)
        scheduler = executor.schedule(plan, run)
        scheduler.complete()
        return scheduler.results

    def _policy(self) -> Policy:
        source, own = self.given.router, self.settings.router
        if hasattr(source, "choose"):
            return source
        if own.policy == "static":
            return StaticPolicy(own.explore)
        if isinstance(own.policy, type) or ":" in own.policy:
            named = resolve(own.policy, {}, "policy")
            if hasattr(named, "choose"):  # it needs no outcome model
                return named()
        if "router" in self.versions:
            source = self.versions["router"].folder / "router"
        leave: set[str] = set()
        if source is None and self.given.builtin:
            ordered = {name for name, changes in self.settings.tools.items() if changes.pool}
            source, leave = toolbox.ROUTER, ordered | (self.catalogue.keys() - self.given.builtin)
        if source is None:
            if own.policy != "auto":
                raise InputError(
                    "router.policy needs a router: train one (orchestai train router), and give it with --router"
                )
            return StaticPolicy(own.explore)
        from orchestai.routing.live import LivePolicy, Pace, Router  # so that plain functions run without NumPy

        router = source if isinstance(source, Router) else Router.load(source, own)
        return LivePolicy(router, own, Pace(workspace() / "pace" / f"{router.card.data}.json"), leave)


def _is_builtin(tool: Tool) -> bool:
    """Whether this is one of the toolbox's tools, perhaps as the bare definition that a trained planner keeps."""
    ours = TOOLS.get(tool.name)
    if ours is None or tool.function:
        return False
    return (tool.description, list(tool.parameters)) == (ours.description, list(ours.parameters))


def _loaded(planner: BasePlanner | PathLike, settings: Settings) -> BasePlanner:
    if not isinstance(planner, str | os.PathLike):
        return planner
    from orchestai.planning.planner import Planner

    return Planner.load(planner, settings.planner)

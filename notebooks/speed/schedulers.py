"""OrchestAI's scheduler beside LangGraph and dask's threaded scheduler, on the same graphs.

Each framework's graph is built before the clock starts. OrchestAI's time includes checking the plan, the journal and
the log; the other two keep no record, and LangGraph has no checkpointer.
"""

import gc
import operator
import os
import random
import statistics
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Annotated, NamedTuple, TypedDict, TypeVar
from unittest import mock

from orchestai.core.plan import Plan
from orchestai.core.tool import tool
from orchestai.orchestrator import Orchestrator

THREADS = 16


class Node(NamedTuple):
    needs: list[str]
    seconds: float = 0.0


Graph = Mapping[str, Node]  # each node after those it needs
Runner = Callable[[], object]
Key = TypeVar("Key")


def chain(steps: int) -> Graph:
    return {f"s{i}": Node([f"s{i - 1}"][:i]) for i in range(steps)}


def fan(steps: int) -> Graph:
    """Steps that need nothing."""
    return {f"s{i}": Node([]) for i in range(steps)}


def random_graph(steps: int, seed: int, shortest_s: float = 0.0, longest_s: float = 0.0) -> Graph:
    """Each step needs up to two earlier ones, and sleeps for a uniformly random time."""
    dice, names = random.Random(seed), [f"s{i}" for i in range(steps)]
    return {
        name: Node([names[j] for j in dice.sample(range(i), min(i, dice.randint(0, 2)))], seconds)
        for i, name in enumerate(names)
        for seconds in [dice.uniform(shortest_s, longest_s)]
    }


def critical_path_s(graph: Graph) -> float:
    ends: dict[str, float] = {}
    for name, node in graph.items():
        ends[name] = node.seconds + max((ends[other] for other in node.needs), default=0.0)
    return max(ends.values())


def median_s(runners: Mapping[Key, Runner], repeats: int) -> dict[Key, float]:
    """Each runner's median wall time. They take turns, so a slow spell of the machine falls on all alike."""
    times: dict[Key, list[float]] = {name: [] for name in runners}
    for _ in range(repeats):
        for name, runner in runners.items():
            gc.collect()
            start = time.perf_counter()
            runner()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(taken) for name, taken in times.items()}


def peak_bytes(runner: Runner) -> int:
    """The most memory that Python allocated at once during a run."""
    gc.collect()
    tracemalloc.start()
    try:
        runner()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@contextmanager
def frameworks() -> Iterator[dict[str, Callable[[Graph], Runner]]]:
    """For each framework, what makes a graph ready to run. Logs go to a scratch folder, and tracing is off."""
    untraced = {
        f"{maker}_{name}": "false" for maker in ("LANGSMITH", "LANGCHAIN") for name in ("TRACING", "TRACING_V2")
    }
    with tempfile.TemporaryDirectory() as scratch, mock.patch.dict(os.environ, untraced, ORCHESTAI_WORKSPACE=scratch):
        ai = Orchestrator([_nap], config={"execution.max_parallel_tasks": THREADS})
        yield {"OrchestAI": partial(_orchestai, ai), "LangGraph": _langgraph, "dask": _dask}


@tool(effects="none", name="nap")
def _nap(seconds: float = 0.0, given: list[int] | None = None) -> int:
    if seconds:
        time.sleep(seconds)
    return 1


def _orchestai(ai: Orchestrator, graph: Graph) -> Runner:
    steps = []
    for name, node in graph.items():
        args = {"seconds": node.seconds, "given": [{"$step": other} for other in node.needs]}
        steps.append({"id": name, "tool": "nap", "args": {key: value for key, value in args.items() if value}})
    plan = Plan.model_validate({"steps": steps})

    def run() -> None:
        if (result := ai.execute(plan)).status != "ok":
            raise RuntimeError(str(result))

    return run


class _State(TypedDict):
    done: Annotated[int, operator.add]


def _langgraph(graph: Graph) -> Runner:
    from langgraph.graph import START, StateGraph

    def node_for(seconds: float) -> Callable[..., _State]:
        return lambda state: {"done": _nap(seconds)}

    builder = StateGraph(_State)
    for name, node in graph.items():
        builder.add_node(name, node_for(node.seconds))
        builder.add_edge(node.needs if node.needs[1:] else (node.needs or [START])[0], name)  # a list waits for all
    compiled = builder.compile()

    def run() -> None:
        state = compiled.invoke({"done": 0}, {"recursion_limit": len(graph) + 1, "max_concurrency": THREADS})
        if state["done"] != len(graph):
            raise RuntimeError(f"LangGraph ran {state['done']} of {len(graph)} steps")

    return run


def _dask(graph: Graph) -> Runner:
    from dask.threaded import get

    tasks = {name: (_nap, node.seconds, node.needs) for name, node in graph.items()}
    return partial(get, tasks, list(tasks), num_workers=THREADS)

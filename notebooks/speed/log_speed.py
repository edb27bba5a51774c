"""How long `learn` takes to read a large log, and how much memory it needs."""

import json
import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from orchestai.core.tool import tool
from orchestai.learning.feedback import FILE, feedback
from orchestai.learning.learn import experience_of
from orchestai.orchestrator import Orchestrator

LLM_EVERY, CONFIRMED_EVERY, TORN_EVERY = 2, 20, 10_000


@tool(effects="none")
def look_up(topic: str) -> str:
    """Find a paragraph on a topic."""
    return f"Much has been written about {topic}, and more is written every day. " * 3


@tool(effects="none")
def shorten(text: str) -> str:
    """Shorten a text."""
    return text[:80]


def reading_speed(runs: int) -> dict[str, float]:
    """Write a log and read it, each in a process of its own, so that the memory is that of reading alone."""
    with (
        tempfile.TemporaryDirectory() as workspace,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        megabytes = pool.submit(_write, workspace, runs).result()
        return pool.submit(_read, workspace).result() | {"log_mb": megabytes}


def _orchestrator(workspace: str) -> Orchestrator:
    os.environ["ORCHESTAI_WORKSPACE"] = workspace
    pool = Orchestrator([shorten], config={}).lineup.pools["shorten"]
    return Orchestrator([look_up, shorten], config={}, workers={"shorten": [*pool, *pool]})


def _write(workspace: str, runs: int) -> float:
    """Copies of one real run of three steps, each with a request of its own. One step has a choice of workers."""
    ai = _orchestrator(workspace)
    steps = [{"id": f"s{n}", "tool": "look_up", "args": {"topic": f"NUMBER.{n}"}} for n in (1, 2)]
    steps.append({"id": "s3", "tool": "shorten", "args": {"text": [{"$step": "s1"}, {"$step": "s2"}]}})
    remark = feedback(ai.execute({"steps": steps}), "good").model_copy(update={"run_id": "NUMBER"}).model_dump_json()
    [record], [path] = ai.log, ai.log.folder.iterdir()
    record |= {"run_id": "NUMBER", "request": "Look up the topics NUMBER.1 and NUMBER.2, and shorten what you find"}
    lines = [json.dumps(record | {"plan": record["plan"] | {"source": source}}) for source in ("learned", "llm")]
    with path.open("w") as log, (ai.workspace / FILE).open("w") as remarks:
        for number in range(runs):
            log.write(lines[number % LLM_EVERY == 1].replace("NUMBER", str(number)) + "\n")
            if number % CONFIRMED_EVERY == 0:
                remarks.write(remark.replace("NUMBER", str(number)) + "\n")
            if number % TORN_EVERY == 0:
                log.write(lines[0][:100] + "\n")
    return path.stat().st_size / 1e6


def _read(workspace: str) -> dict[str, float]:
    ai = _orchestrator(workspace)
    began = time.process_time()
    runs = sum(1 for _ in ai.log)
    parsed, wall = time.process_time(), time.monotonic()
    experience = experience_of(ai)
    return {
        "parse_cpu_s": parsed - began,
        "read_cpu_s": time.process_time() - parsed,
        "read_wall_s": time.monotonic() - wall,
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
        "runs": runs,
        "examples": len(experience.labels),
        "outcomes": len(experience.outcomes),
        "damaged": experience.skipped["damaged lines"],
    }

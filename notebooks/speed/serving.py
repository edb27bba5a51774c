"""Measuring `orchestai serve`: a server in a process of its own, and clients that keep it busy."""

import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from time import perf_counter

from orchestai.core.errors import OrchestAIError
from orchestai.core.examples import BasePlanner, Request
from orchestai.core.inputs import PathLike


@contextmanager
def served(planner: PathLike | None = None) -> Iterator[int]:
    """Serve a planner, by default the shipped one, and give its loopback port."""
    command = [sys.executable, "-c", "from orchestai.cli import main; main()", "serve", "--host=127.0.0.1", "--port=0"]
    options = [f"--planner={planner}"] if planner else []
    with subprocess.Popen([*command, *options], stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            for line in process.stderr or ():
                if found := re.match(r"serving .*:(\d+)$", line):
                    yield int(found[1])
                    return
                said += line
            raise OrchestAIError(f"the server did not start: {said}")
        finally:
            process.kill()


def library_rate(planner: BasePlanner, requests: Sequence[Request]) -> float:
    """Requests planned a second, one at a time, in this process."""
    return _rate(len(requests), lambda: [planner.plan(asked.request, asked.inputs) for asked in requests])


def server_rate(port: int, requests: Sequence[Request], clients: int) -> float:
    """Requests answered a second by `/predict`, where each client sends its next as soon as it has an answer."""
    bodies = iter([json.dumps({"request": asked.request, "inputs": asked.inputs}).encode() for asked in requests])

    def client(_: int) -> None:
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            for body in bodies:
                connection.request("POST", "/predict", body, {"Content-Type": "application/json"})
                response = connection.getresponse()
                answer = json.load(response)
                if response.status != 200:
                    raise OrchestAIError(f"/predict answered {response.status}: {answer}")

    with ThreadPoolExecutor(clients) as pool:
        return _rate(len(requests), lambda: list(pool.map(client, range(clients))))


def _rate(count: int, work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return count / (perf_counter() - start)

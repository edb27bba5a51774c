"""An adapter's own process. It reads commands from one pipe, and answers health probes on another.

Messages are JSON objects. Each command gets one reply, before which the adapter may send any number of questions.
"""

import json
import os
import signal
import sys
import threading
import traceback
from contextlib import suppress
from dataclasses import asdict
from multiprocessing.connection import Connection
from typing import Any

import psutil

from orchestai.core.errors import InputError
from orchestai.research.head_to_head.adapter import BaseAdapter, Report, Setup
from orchestai.research.head_to_head.adapters import ADAPTERS
from orchestai.storage.examples import read_examples
from orchestai.storage.parts import resolve
from orchestai.storage.tools import read_tools

MARK = "ORCHESTAI_ADAPTER"  # the variable by which an adapter's processes are known, even once they are orphans


def send(pipe: Connection, **message: Any) -> None:
    pipe.send_bytes(json.dumps(message).encode())


def receive(pipe: Connection) -> dict[str, Any]:
    return json.loads(pipe.recv_bytes())


def kill_all(leader: int, mark: str) -> None:
    """End the adapter's process and all that it started, whether they left its group or dropped its environment."""
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.pid != leader and process.environ().get(MARK) == mark:
                process.kill()
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


class Host:
    def __init__(self, commands: Connection) -> None:
        self.commands, self.asking = commands, threading.Lock()
        self.adapter: BaseAdapter

    def serve(self) -> None:
        while True:
            message = receive(self.commands)
            command = message.pop("command")
            try:
                send(self.commands, **getattr(self, command)(**message))
            except (Exception, SystemExit) as error:
                traceback.print_exc()
                refused = command == "start" and isinstance(error, InputError)
                send(self.commands, error=str(error) if refused else f"{type(error).__name__}: {error}", input=refused)

    def start(self, adapter: str, tools: str, examples: str, **setup: Any) -> dict[str, Any]:
        kind = resolve(adapter, ADAPTERS, "adapter")
        if not (isinstance(kind, type) and issubclass(kind, BaseAdapter)):
            raise InputError(f"{adapter} is not a subclass of BaseAdapter")
        catalogue = read_tools(tools)
        self.adapter = kind(Setup(catalogue, read_examples(examples, catalogue), ask=self.ask, **setup))
        self.adapter.start()
        return {"version": self.adapter.version()}

    def execute_step(self, request: str) -> dict[str, Any]:
        report = self.adapter.execute_step(request)
        if not isinstance(report, Report):
            raise TypeError(f"execute_step returned a {type(report).__name__}, not a Report")
        counts = {"tokens_in": int(report.tokens_in), "tokens_out": int(report.tokens_out)}
        return asdict(report) | counts | {"answer": str(report.answer)}

    def stop(self) -> dict[str, Any]:
        self.adapter.stop()
        return {}

    def ask(self, question: str) -> str:
        with self.asking:  # a framework may ask from several threads at once
            send(self.commands, question=str(question))
            return receive(self.commands)["answer"]

    def answer_probes(self, probes: Connection) -> None:
        while True:
            number, healthy = receive(probes)["probe"], False
            with suppress(Exception):
                healthy = bool(self.adapter.health_check())
            send(probes, probe=number, healthy=healthy)


def _die_with_parent() -> None:
    """Standard input is a pipe that only the harness holds, so it ends even if the harness gets `kill -9`."""
    os.read(sys.stdin.fileno(), 1)
    kill_all(os.getpid(), os.environ[MARK])


def main() -> None:
    commands, probes = (Connection(int(descriptor)) for descriptor in sys.argv[1:])
    for pipe in (commands, probes):
        os.set_inheritable(pipe.fileno(), False)  # or a child would hold them open, and hide a crash
    host = Host(commands)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    threading.Thread(target=host.answer_probes, args=[probes], daemon=True).start()
    try:
        host.serve()
    finally:
        kill_all(os.getpid(), os.environ[MARK])

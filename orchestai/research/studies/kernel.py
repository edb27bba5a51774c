"""A trial's own process: `python -m orchestai.research.studies.kernel FOLDER WATCH` runs FOLDER's notebook."""

import json
import logging
import os
import platform
import resource
import sys
import tempfile
import threading
from contextlib import suppress
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import nbformat
import papermill
import psutil
import yaml
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient.exceptions import DeadKernelError

from orchestai.core.errors import InputError
from orchestai.research.studies import logbook, watch
from orchestai.research.studies.job import ARGUMENTS, NOTEBOOK, OUTCOME, kill_processes
from orchestai.storage.files import write_text
from orchestai.storage.redaction import Redactor
from orchestai.storage.settings import load_settings


class OwnKernel(AsyncKernelManager):
    """This very Python, whichever kernel the notebook names, over Unix sockets: parallel trials race for TCP ports."""

    def __init__(self, **options: Any) -> None:
        self._sockets = tempfile.TemporaryDirectory()
        specs = KernelSpecManager(kernel_dirs=[])
        super().__init__(**options, kernel_spec_manager=specs, transport="ipc", ip=f"{self._sockets.name}/kernel")


def execute(folder: Path) -> dict[str, Any]:
    """Run the notebook, and return what the trial's record needs to say of it."""
    arguments = json.loads((folder / ARGUMENTS).read_bytes())
    machine = _machine()
    (folder / "environment.json").write_text(json.dumps(machine, indent=1) + "\n")
    with suppress(InputError):  # a user's `config` need not be ours
        settings = load_settings(arguments.get("config") or None)
        write_text(folder / "settings.yaml", yaml.safe_dump(Redactor().value(settings.model_dump(mode="json"))))

    path, error = folder / NOTEBOOK, None
    template = str(path).replace("{", "{{").replace("}", "}}")  # papermill formats its paths
    try:
        papermill.execute_notebook(
            template,
            template,
            arguments,
            kernel_name="python3",
            language="python",
            kernel_manager_class=OwnKernel,
            extra_arguments=[f"--ext={logbook.__name__}", "--log-level=CRITICAL"],
            progress_bar=False,
            stdout_file=sys.stdout,
            stderr_file=sys.stderr,
            start_timeout=300,
        )
    except papermill.PapermillExecutionError as failure:
        error = f"In [{failure.exec_count}]: {failure.ename}: {failure.evalue}"
    except DeadKernelError:
        sys.exit("the kernel died")
    cells = [cell.metadata.get("papermill", {}) for cell in nbformat.read(path, 4).cells]
    times = [datetime.fromisoformat(cell[key]) for cell in cells for key in ("start_time", "end_time") if cell.get(key)]
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return {
        "error": error,
        "first_cell": min(times).timestamp(),
        "run_s": (max(times) - min(times)).total_seconds(),
        "peak_mb": peak / (2**20 if sys.platform == "darwin" else 2**10),
        "hardware": ", ".join(["{cpu}, {cores} cores, {memory_gb} GB".format(**machine), *machine["gpus"]]),
    }


def _machine() -> dict[str, Any]:
    def values(pattern: str, key: str) -> list[str]:
        lines = (line for file in Path("/proc").glob(pattern) for line in file.read_text().splitlines())
        return [line.partition(":")[2].strip() for line in lines if line.startswith(key)]

    return {
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
        "cpu": next(iter(values("cpuinfo", "model name")), platform.machine()),
        "cores": os.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 2**30),
        "gpus": values("driver/nvidia/gpus/*/information", "Model"),
        "packages": {about["Name"]: about["Version"] for about in (d.metadata for d in metadata.distributions())},
    }


def _die_with_parent(folder: Path) -> None:
    """Standard input is a pipe that only the parent holds, so it ends even if the parent gets `kill -9`."""
    os.read(sys.stdin.fileno(), 1)
    kill_processes(folder)
    os._exit(1)


if __name__ == "__main__":
    logging.getLogger("papermill").setLevel(logging.ERROR)  # it warns of parameters that it merely cannot parse
    trial = Path(sys.argv[1])
    os.environ[watch.VARIABLE] = sys.argv[2]  # for the processes that this one starts
    threading.Thread(target=_die_with_parent, args=[trial], daemon=True).start()
    (trial / OUTCOME).write_text(json.dumps(execute(trial)))

"""Measuring what the study runner and export themselves cost."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
import numpy as np
import yaml

from orchestai.core.errors import OrchestAIError
from orchestai.research.export.publish import export
from orchestai.research.studies import logbook
from orchestai.research.studies.launch import JobMaker
from orchestai.research.studies.runner import run_study
from orchestai.research.studies.state import StudyState
from orchestai.research.studies.store import RECORD

_SPIN = "import time\nend = time.thread_time() + seconds\nwhile time.thread_time() < end:\n    sum(range(10_000))"


def overhead_s(trials: int) -> float:
    """Wall seconds a trial, for a study of trials that do nothing, one at a time."""
    return _study_s(trials, seconds=0, workers=1) / trials


def speed_up(trials: int, cpu_seconds: float) -> float:
    """How many times faster 2 workers are than 1, on trials that each compute for `cpu_seconds`."""
    return _study_s(trials, cpu_seconds, workers=1) / _study_s(trials, cpu_seconds, workers=2)


def export_s(methods: int, seeds: int, metrics: int = 3, epochs: int = 10) -> dict[str, float]:
    """Seconds to export `methods` × `seeds` trials: as a command, and as a call once its imports are done.

    The trials are written straight to disk with random scores, since running a thousand would take an hour.
    """
    with _study(grid={"seconds": list(range(methods))}, seeds=seeds) as file:
        runs, random = file.parent / "runs", np.random.default_rng(0)
        state = StudyState(file, runs, file.parent)
        jobs = JobMaker(state, state.store.folder)
        for job in (jobs.make(trial, {}) for trial in state.trials()):
            job.folder.mkdir(parents=True)
            job.record.model_copy(update={"status": "ok"}).write(job.folder / RECORD)
            scores = [{"metric": f"score_{i}", "value": random.random()} for i in range(metrics)]
            logbook.append_lines(job.folder / logbook.METRICS, scores)
            logbook.append_lines(job.folder / logbook.EPOCHS, [{"loss": loss} for loss in random.random(epochs)])
        state.remember()
        command = [sys.executable, "-c", "from orchestai.cli import main; main()", "export", "--out", "cold"]
        cold = _timed(lambda: subprocess.run(command, cwd=file.parent, check=True, capture_output=True))
        export(file.parent / "first", runs=runs)
        return {"command": cold, "call": _timed(lambda: export(file.parent / "warm", runs=runs))}


def _study_s(trials: int, seconds: float, workers: int) -> float:
    with _study(parameters={"seconds": seconds}, seeds=trials) as file:
        began = time.perf_counter()
        result = run_study(file, workers=workers, runs=file.parent / "runs", published=file.parent, quiet=True)
        if not result.ok:
            raise OrchestAIError(f"a timed trial failed: {result.trials['note'].max()!s}")
        return time.perf_counter() - began


@contextmanager
def _study(**keys: Any) -> Iterator[Path]:
    parameters = nbformat.v4.new_code_cell("seed = seconds = 0", metadata={"tags": ["parameters"]})
    with tempfile.TemporaryDirectory() as scratch:
        notebook = nbformat.v4.new_notebook(cells=[parameters, nbformat.v4.new_code_cell(_SPIN)])
        nbformat.write(notebook, Path(scratch, "spin.ipynb"))
        (file := Path(scratch, "spin.yaml")).write_text(
            yaml.safe_dump({"name": "spin", "notebook": "spin.ipynb"} | keys)
        )
        yield file


def _timed(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began

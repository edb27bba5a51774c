"""Small notebooks and study files, and trials that skip the kernel's start-up."""

import os
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import patch

import nbformat
import polars as pl
import yaml

from orchestai.research.studies import logbook
from orchestai.research.studies.job import concluded
from orchestai.research.studies.launch import JobMaker
from orchestai.research.studies.reads import NOTES
from orchestai.research.studies.state import StudyState
from orchestai.research.studies.store import RECORD

COMMAND = [sys.executable, "-c", "from orchestai.cli import main; main()"]


def write_notebook(path, code="", parameters="seed = 0\nlayer = 'gat'"):
    first = nbformat.v4.new_code_cell(parameters, metadata={"tags": ["parameters"]})
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(cells=[first, nbformat.v4.new_code_cell(code)]), path)


def write_study(path="study.yaml", **keys):
    Path(path).write_text(yaml.safe_dump({"name": "layers", "notebook": "train.ipynb"} | keys, sort_keys=False))
    return Path(path)


def orchestai(*arguments):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, timeout=600)


def table(name, folder="reports/data"):
    return pl.read_parquet(Path(folder, f"{name}.parquet"))


def enact(notebook, file="study.yaml"):
    """Finish a study's unfinished trials by calling `notebook(**parameters)` here. If it returns False, one fails."""
    state = StudyState(file)
    jobs = JobMaker(state, state.store.folder)
    for job in [jobs.make(standing.trial, {}) for standing in state.standings() if not standing.finished]:
        job.folder.mkdir(parents=True)
        for name in (logbook.METRICS, logbook.EPOCHS, NOTES):
            (job.folder / name).touch()
        with patch.dict(os.environ, {logbook.TRIAL_VARIABLE: str(job.folder)}):
            failed = notebook(**job.arguments) is False
        error = f"In [3]: OSError: {job.folder}/weights.bin on {os.uname().nodename}"
        record = job.record.model_copy(update={"error": error if failed else None, "started": time.time()})
        concluded(job, record, time.time_ns()).write(job.folder / RECORD)
    state.remember()

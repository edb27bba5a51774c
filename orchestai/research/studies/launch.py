"""Turning a study's trials into jobs."""

import json
import subprocess
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from orchestai.research.studies.job import Job
from orchestai.research.studies.reads import Watch, combined, names_in
from orchestai.research.studies.sources import snapshot
from orchestai.research.studies.state import StudyState
from orchestai.research.studies.store import Record
from orchestai.research.studies.trials import Trial


class JobMaker:
    """Makes a study's jobs, to run in `folder` against one snapshot of the code."""

    def __init__(self, state: StudyState, folder: Path) -> None:
        self.state, self.folder = state, folder
        self.modules = [module for sources in state.sources.values() for module in sources.modules]
        self.snapshot = snapshot(self.modules, state.store.folder.parent / ".snapshots")
        changes = _git(state.file.parent, "status", "--porcelain", "--untracked-files=no")
        self.version: dict[str, Any] = {
            "commit": _git(state.file.parent, "rev-parse", "HEAD"),
            "dirty": None if changes is None else bool(changes),
            "snapshot": self.snapshot.name,
        }

    def make(self, trial: Trial, inputs: dict[str, Any], earlier: Iterable[Record] = ()) -> Job:
        """A trial rests on all that the `earlier` ones read, whose outputs are its `inputs`."""
        keys = ("stage", "method", "dataset", "seed", "parameters", "fingerprint", "basis")
        same = {key: getattr(trial, key) for key in keys}
        record = Record(trial=str(uuid.uuid4()), study=self.state.study.name, **same, **self.version)
        record.reads = combined(other.reads for other in earlier)
        sources, folder = self.state.sources[trial.stage], self.folder / record.trial
        runs = self.state.store.folder.parent
        return Job(
            record=record,
            stage=self.state.stages[trial.stage],
            notebook=sources.notebook,
            arguments=trial.parameters | inputs | {"seed": trial.seed},
            folder=folder,
            watch=Watch(folder, sources.folder, self.state.today.folder, runs, self.snapshot, self.modules),
            named=sources.names(trial.parameters) | names_in(json.dumps(trial.parameters, ensure_ascii=False)),
            metrics=self.state.study.metrics,
        )


def _git(folder: Path, *arguments: str) -> str | None:
    try:
        command = ["git", "--no-optional-locks", *arguments]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None

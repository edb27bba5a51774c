"""Where a study stands: which of its trials are finished, and why the others have to run."""

import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import polars as pl

from orchestai.core.inputs import PathLike
from orchestai.core.statistics import is_precise
from orchestai.research.export.collect import collect
from orchestai.research.export.schema import GROUP, PUBLISHED, read_published
from orchestai.research.export.summaries import check_logged
from orchestai.research.studies.definition import about, load_study
from orchestai.research.studies.extras import require
from orchestai.research.studies.sources import read_sources
from orchestai.research.studies.store import LAST_RUN, RUNS, LastRun, Record, Store
from orchestai.research.studies.trials import Trial, expand


@dataclass
class Standing:
    trial: Trial
    status: Literal["ok", "exported", "pending", "running", "failed", "blocked"]
    note: str = ""  # why it has to run, or how it failed
    record: Record | None = None

    @property
    def finished(self) -> bool:
        return self.status in ("ok", "exported")


class StudyState:
    """A study file, checked in full, together with what `runs` and the `published` tables hold of it."""

    def __init__(self, file: PathLike, runs: PathLike = RUNS, published: PathLike = PUBLISHED) -> None:
        require("notebooks")
        self.file, self.published = Path(file).absolute(), Path(published).absolute()
        self.study = study = load_study(file)
        self.stages = study.resolved_stages()
        self.store = Store(Path(runs).resolve() / study.name)
        with about(file):
            self.sources = {name: read_sources(study, stage, Path(file).parent) for name, stage in self.stages.items()}
            self.checksums = {name: sources.checksums for name, sources in self.sources.items()}
            self.seed_count = study.stopping.min_seeds if study.stopping else 0
            expand(study, self.checksums, study.stopping.max_seeds if study.stopping else 0)
        exported = read_published(self.published, "trials").filter(study=study.name, status="ok")
        self._exported = dict(exported.select("fingerprint", "trial").iter_rows())

    def trials(self) -> list[Trial]:
        return expand(self.study, self.checksums, self.seed_count)

    def standings(self) -> list[Standing]:
        """Each trial's standing, at the number of seeds that the stopping rule has come to."""
        records = self.store.records()
        while True:
            standings = self._standings(records)
            if not (all(standing.finished for standing in standings) and self.add_seed(standings)):
                return standings

    def add_seed(self, standings: list[Standing]) -> bool:
        """Take one more seed if the stopping rule asks for it."""
        rule = self.study.stopping
        if not rule or self.seed_count >= rule.max_seeds or not self.imprecise(standings):
            return False
        self.seed_count += 1
        return True

    def imprecise(self, standings: list[Standing]) -> list[str]:
        """The results whose intervals are still wider than the stopping rule allows."""
        rule = self.study.stopping
        open_ended = [s for s in standings if s.finished and not self.stages[s.trial.stage].seeds]
        if not rule or not open_ended:
            return []
        local = [(s.trial, s.record) for s in open_ended if s.record]
        exported = [self._exported[s.trial.fingerprint] for s in open_ended if not s.record]
        metrics = collect(self.store.folder, local, self.published, exported, only="metrics")["metrics"]
        with about(self.file):
            check_logged("metrics", self.study.metrics, metrics["metric"])
        named = metrics.filter(pl.col("metric").is_in(self.study.metrics)).drop_nulls("value")
        by_seed = named.group_by(*GROUP, "seed").agg(pl.mean("value")).sort(*GROUP, "seed")
        return [
            f"{metric} of {method}"
            for _, method, _, _, metric, values in by_seed.group_by(GROUP, maintain_order=True).agg("value").rows()
            if len(values) < rule.min_seeds or not is_precise(values, rule.relative, rule.absolute)
        ]

    def remember(self) -> None:
        """Tell export what the study now consists of."""
        LastRun(
            file=os.path.relpath(self.file.resolve(), self.store.folder),
            published=os.path.relpath(self.published.resolve(), self.store.folder),
            study=self.study.model_dump(mode="json", by_alias=True, exclude_unset=True),
            checksums=self.checksums,
            seed_count=self.seed_count,
        ).write(self.store.folder / LAST_RUN)

    def _standings(self, records: list[Record]) -> list[Standing]:
        latest = {record.fingerprint: record for record in records}
        finished = {record.fingerprint: record for record in records if record.status == "ok"}
        earlier = defaultdict(list)
        for record in finished.values():
            earlier[record.stage, record.method, record.dataset, record.seed].append(record)
        live = self.store.is_running()
        standings = {}
        for trial in self.trials():
            last = latest.get(trial.fingerprint)
            if trial.fingerprint in finished:
                standing = Standing(trial, "ok", record=finished[trial.fingerprint])
            elif trial.fingerprint in self._exported:
                standing = Standing(trial, "exported")
            elif last and last.status == "failed":
                standing = Standing(trial, "failed", last.error or "", last)
            elif last and last.status == "running" and live:
                standing = Standing(trial, "running", record=last)
            else:
                before = earlier[trial.stage, trial.method, trial.dataset, trial.seed]
                standing = Standing(trial, "pending", "interrupted" if last else _changes(trial, before))
            standings[trial] = standing
        for standing in reversed(standings.values()):
            for needed in standing.trial.upstream if not standing.finished else ():
                if standings[needed].status == "exported":
                    standings[needed].status, standings[needed].note = "pending", "a later stage needs its files"
        return list(standings.values())


def _changes(trial: Trial, earlier: list[Record]) -> str:
    if not earlier:
        return "new"
    before = max(earlier, key=lambda record: record.started).basis
    return ", ".join(key for key in before | trial.basis if before.get(key) != trial.basis.get(key)) + " changed"

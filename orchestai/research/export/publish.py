"""Merging studies' results into the published tables."""

import re
import socket
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from filelock import FileLock

from orchestai.core.errors import InputError
from orchestai.core.inputs import PathLike
from orchestai.research.export import schema
from orchestai.research.export.collect import collect
from orchestai.research.export.summaries import check_logged, summarise
from orchestai.research.studies.definition import Study, about, load_study
from orchestai.research.studies.extras import require
from orchestai.research.studies.store import LAST_RUN, RUNS, SEARCHED, LastRun, Store, stores
from orchestai.research.studies.trials import expand
from orchestai.storage.files import read_document

DATASETS = Path("data/datasets.yaml")


@dataclass(frozen=True)
class Exported:
    study: str
    planned: int
    finished: int
    failed: int
    withheld: str | None  # why its published rows were left as they are


def export(
    out: PathLike = schema.PUBLISHED, *, runs: PathLike = RUNS, studies: Collection[str] = (), force: bool = False
) -> list[Exported]:
    """Write the results of the studies in `runs`, or of those named, as Parquet tables. Others' rows stay as they are.

    Args:
        force: Replace a study's published rows even with those of a smaller or unfinished run.
    """
    require("notebooks")
    folder, found = Path(out), stores(Path(runs), studies)
    if not found:
        return []
    with FileLock(Path(runs) / ".export.lock"):
        tables = {
            name: schema.read_published(folder, name) for name in [*schema.TABLES, *schema.published_tables(folder)]
        }
        reports = []
        for store in found:
            name = store.folder.name
            report, rows = _study_rows(store, tables["trials"].filter(study=name, status="ok"), force)
            reports.append(report)
            if not report.withheld:
                for table in (tables.keys() | rows.keys()) - {"datasets"}:
                    others = [tables[table].filter(pl.col("study") != name)] if table in tables else []
                    parts = others + ([_without_machine(rows[table])] if table in rows else [])
                    tables[table] = schema.stack(table, parts).sort("study", maintain_order=True)
        if DATASETS.exists():
            tables["datasets"] = _datasets()
        folder.mkdir(parents=True, exist_ok=True)
        tables["trials"] = tables.pop("trials")  # written last, as a trial listed there counts as finished
        schema.write_published(folder, {name: schema.conform(name, table) for name, table in tables.items()})
    return reports


def _study_rows(store: Store, before: pl.DataFrame, force: bool) -> tuple[Exported, dict[str, pl.DataFrame]]:
    """The trials that the study file now lists, run on the code and data of its last run."""
    last = LastRun.read(store.folder / LAST_RUN)
    file, published = store.study_file, (store.folder / last.published).resolve()
    study = load_study(file) if file.exists() else None
    if not study or study.name != store.folder.name:
        study = Study.model_validate(last.study)
    planned = expand(study, last.checksums, last.seed_count)

    records = store.records()
    finished = {record.fingerprint: record for record in records if record.status == "ok"}
    earlier = schema.read_published(published, "trials").filter(study=study.name, status="ok")
    exported = {key: trial for key, trial in earlier.select("fingerprint", "trial").rows() if key not in finished}
    failed = {r.fingerprint: r for r in records if r.status == "failed" and r.fingerprint not in exported}
    known = failed | finished
    local = [(trial, known[trial.fingerprint]) for trial in planned if trial.fingerprint in known]
    carried = [exported[trial.fingerprint] for trial in planned if trial.fingerprint in exported]
    tables = collect(store.folder, local, published, carried)

    done = tables["trials"].filter(status="ok")
    withheld = None if force else _shortfall(done, before, len(planned))
    if not withheld:
        if len(done) == len(planned):
            with about(file):
                check_logged("metrics", study.metrics, tables["metrics"]["metric"])
                check_logged("baseline", [study.baseline] if study.baseline else [], tables["metrics"]["method"])
        place = {trial.fingerprint: i for i, trial in enumerate(planned)}
        order = {trial: place[key] for trial, key in tables["trials"].select("trial", "fingerprint").rows()}
        in_order = pl.col("trial").replace_strict(order, return_dtype=pl.Int64)
        tables = {name: table.sort(in_order, maintain_order=True) for name, table in tables.items()}
        tables |= summarise(study, tables["metrics"], tables["predictions"])
        if study.search:
            searched = store.folder / SEARCHED
            kept = schema.read_published(published, "search").filter(study=study.name)
            tables["search"] = pl.read_parquet(searched, glob=False) if searched.exists() else kept
    return Exported(study.name, len(planned), len(done), len(tables["trials"]) - len(done), withheld), tables


def _shortfall(new: pl.DataFrame, published: pl.DataFrame, planned: int) -> str | None:
    """Why the `new` finished trials may not replace the `published` ones."""
    if set(published["fingerprint"]) <= set(new["fingerprint"]):
        return None
    if len(new) < planned:
        return f"only {len(new)} of its {planned} trials are finished"
    if len(new) < len(published):
        return f"this run has {len(new)} trials, and {len(published)} are published"
    if (seeds := new["seed"].n_unique()) < published["seed"].n_unique():
        return f"this run has {seeds} seeds, and {published['seed'].n_unique()} are published"
    return None


def _without_machine(table: pl.DataFrame) -> pl.DataFrame:
    """Cut this machine's paths down to their last part, and take its name out of errors."""
    roots = "|".join(re.escape(path.name) for path in Path("/").iterdir() if path.name.isalnum())
    path = rf"""(^|[\s'"(\[=,:]|file://)/(?:{roots})/(?:[^/\s'"]+/)*"""
    table = table.with_columns(pl.col(pl.String).str.replace_all(path, "${1}…/"))
    host = rf"\b{re.escape(socket.gethostname())}\b"
    return table.with_columns((pl.selectors.matches("^error$") & pl.selectors.string()).str.replace_all(host, "HOST"))


def _datasets() -> pl.DataFrame:
    entries = read_document(DATASETS) or {}
    if not isinstance(entries, dict) or not all(isinstance(entry, dict) for entry in entries.values()):
        raise InputError(f"{DATASETS}: expected each data set's name, with its `licence` and `source` under it")
    rows = [entry | {"name": name} for name, entry in entries.items()]
    return pl.DataFrame(rows, schema.TABLES["datasets"].empty().schema, strict=False)

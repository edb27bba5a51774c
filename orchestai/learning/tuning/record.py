"""The record of a tuning run. It is written as the run goes, so it shows progress and outlives a crash."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from filelock import Timeout
from pydantic import BaseModel, Field

from orchestai.core.errors import one_line
from orchestai.core.result import dollars, encode
from orchestai.storage.files import saving_lock, workspace
from orchestai.storage.jsonl import append_line, read_lines
from orchestai.storage.versions import Report

if TYPE_CHECKING:
    import polars as pl

FORMAT = 1


class Candidate(BaseModel):
    """One set of prompts that was tried. Trial 0 is the current one."""

    trial: int
    strategy: str
    tool: str | None = None  # the one whose settings it changed
    prompts: dict[str, dict[str, Any]]
    status: Literal["best", "scored", "dropped", "failed"]  # `best` so far; `dropped` early, as it was behind
    loss: float | None = None  # 1 − its mean score; for one that was dropped, an estimate
    best_loss: float
    cases: int = 0
    spent_usd: float  # by the run so far
    error: str | None = None

    def __str__(self) -> str:
        found = one_line(self.error or "") or f"loss {self.loss:.3f} on {self.cases} cases, {self.status}"
        source = f"{self.strategy}{f' on {self.tool}' if self.tool else ''}"
        return f"trial {self.trial} ({source}): {found}; best {self.best_loss:.3f}; {dollars(self.spent_usd)} spent"


class Tuning(BaseModel):
    """A tuning run: every candidate, what the gate said of the best, and the version that holds it."""

    id: str
    target: str
    seed: int
    status: Literal["running", "done", "failed", "interrupted"] = "running"
    note: str = ""  # why it stopped
    spent_usd: float = 0.0
    candidates: list[Candidate] = []
    recheck: Report | None = None
    rolled_back: str | None = None
    report: Report | None = None
    scores: dict[str, tuple[float, float]] = Field({}, repr=False)  # by held-out case's number: current, candidate
    version: str | None = None
    live: bool = False  # it was approved automatically

    @property
    def curve(self) -> "pl.DataFrame":
        """The loss curve: a row for each candidate."""
        import polars as pl

        schema = {"trial": int, "strategy": str, "tool": str, "status": str, "cases": int}
        schema |= dict.fromkeys(["loss", "best_loss", "spent_usd"], float)
        return pl.DataFrame([candidate.model_dump(include=set(schema)) for candidate in self.candidates], schema)

    @property
    def summary(self) -> str:
        facts = [f"{self.id} {self.target}: {self.status}"]
        if self.candidates:
            first, last = self.candidates[0], self.candidates[-1]
            facts += [f"{last.trial} trials", f"loss {first.best_loss:.3f} -> {last.best_loss:.3f}"]
        facts.append(dollars(max([self.spent_usd, *(candidate.spent_usd for candidate in self.candidates)])))
        return ", ".join(facts) + (f" ({one_line(self.note)})" if self.note else "")

    def __str__(self) -> str:
        lines = [self.summary]
        if self.recheck:
            lift = "" if self.recheck.lift is None else f", its lift is {self.recheck.lift:+.1%}"
            verdict = f"{self.rolled_back} was rolled back" if self.rolled_back else "the live version stays"
            lines.append(f"Recheck on {self.recheck.examples} cases{lift}: {verdict}.")
        if self.report:
            lines.append(str(self.report))
        if self.live:
            lines.append(f"{self.version} is live. To undo that: orchestai versions rollback prompts")
        elif self.version:
            action = "approve" if self.report and self.report.passed else "diff"
            lines.append(f"Stored as a candidate: orchestai versions {action} {self.version}")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Tuning {self}>"


@contextmanager
def recording(tuning: Tuning) -> Iterator[Callable[..., None]]:
    """Yield a function that sets a run's fields, or adds a `candidate`, and appends that to the run's file.

    A lock is held meanwhile, by which a reader tells running from killed.
    """
    path = workspace() / "tuning" / f"{tuning.id}.jsonl"

    def note(**facts: Any) -> None:
        _apply(vars(tuning), facts)
        append_line(path, encode({"format": FORMAT} | facts))

    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with saving_lock(path):
        note(id=tuning.id, target=tuning.target, seed=tuning.seed)
        try:
            yield note
        except BaseException as error:
            note(status="failed" if isinstance(error, Exception) else "interrupted", note=str(error))
            raise
        note(status="done")


def tunings() -> list[Tuning]:
    """The workspace's tuning runs, oldest first, those that are going on included. Torn lines are passed over."""
    return list(map(_read, sorted(workspace().glob("tuning/*.jsonl"))))


def _read(path: Path) -> Tuning:
    fields: dict[str, Any] = {"id": path.stem, "target": "?", "seed": 0, "candidates": []}
    with suppress(Timeout), saving_lock(path, wait=False):
        fields["status"] = "interrupted"  # unless it says how it ended
    for _, facts in read_lines(path, FORMAT, {}):
        _apply(fields, facts or {})
    return Tuning.model_validate(fields)


def _apply(fields: dict[str, Any], facts: dict[str, Any]) -> None:
    fields |= {"candidates": [*fields["candidates"], facts["candidate"]]} if "candidate" in facts else facts

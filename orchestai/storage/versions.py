"""The version store: planners, routers and prompt sets that can be approved, and undone.

A version is a checksummed folder that never changes. Which one is live is written nowhere but in the audit trail, so a
switch is one appended line: it has happened wholly or not at all, and it cannot happen unrecorded. Each line carries a
checksum of the trail so far, since passing over a damaged rollback would put its version live again.
"""

import getpass
import json
import os
import re
import secrets
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import reduce
from io import BytesIO
from pathlib import Path
from typing import Any, Literal, get_args

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import from_json

from orchestai.core.errors import InputError, printable, unknown
from orchestai.core.inputs import PathLike
from orchestai.core.values import jsonable
from orchestai.storage import folders
from orchestai.storage.files import read_bytes, workspace, write_json
from orchestai.storage.jsonl import Damaged, append_line, parse_lines
from orchestai.storage.redaction import Redactor

FORMAT = 1
ABOUT, PROMPTS = "version.json", "prompts.json"
Kind = Literal["planner", "router", "prompts"]
KINDS: tuple[Kind, ...] = get_args(Kind)
# What each action leaves a version as, unless it is live.
STATUSES = {"adopt": "adopted", "approve": "replaced", "reject": "rejected", "rollback": "rolled back"}
ENTRY = {"format", "time", "who", "action", "kind", "version", "reason"}


class Report(BaseModel):
    """What the gate found. `ground` is why a candidate passed: `lift` or `steadier`. It is None for a refusal."""

    ground: Literal["lift", "steadier"] | None
    reason: str
    examples: int
    confirmed: int
    current: float | None = None
    candidate: float | None = None
    lift: float | None = None  # relative to the current score; None where that is 0
    level: float = 0.95
    low: float | None = None  # the interval of the paired difference, at that level
    high: float | None = None
    win_rate: float | None = None  # of the examples that were not tied
    variance: tuple[float, float] | None = None  # of an example's score between repeated runs: current, candidate
    guardrails: dict[str, tuple[float, float] | None] = {}  # current, then candidate; None if it could not run
    automatic: bool = False  # it passes on the confirmed examples alone, as automatic approval requires

    @property
    def passed(self) -> bool:
        return self.ground is not None

    def __str__(self) -> str:
        lines = [f"{'Passed' if self.passed else 'Refused'}: {self.reason}."]
        lines.append(f"{self.examples} held-out examples, {self.confirmed} of them confirmed.")
        if self.current is not None and self.candidate is not None:
            lift = "" if self.lift is None else f" ({self.lift:+.1%})"
            wins = "all tied" if self.win_rate is None else f"win rate {self.win_rate:.0%}"
            interval = f"{100 * self.level:.4g}% interval of the difference {self.low:+.3f} to {self.high:+.3f}"
            lines.append(f"Score {self.current:.3f} -> {self.candidate:.3f}{lift}; {interval}; {wins}.")
        if self.variance:
            lines.append(f"Variance between repeated runs {self.variance[0]:.4f} -> {self.variance[1]:.4f}.")
        for name, pair in self.guardrails.items():
            lines.append(f"Guardrail {name}: " + (f"{pair[0]:.3f} -> {pair[1]:.3f}." if pair else "could not run."))
        return "\n".join(lines)


class Version(BaseModel):
    """A stored planner, router or set of prompts. Its files are in `folder`."""

    model_config = ConfigDict(frozen=True)

    id: str
    kind: Kind
    created: str
    parent: str | None = None  # the version that it was made from, and compared with
    settings: dict[str, Any] = {}
    seed: int = 0
    data: str = ""  # a fingerprint of what it learnt from
    scores: dict[str, float] = {}
    gate: Report | None = None
    status: str = Field("candidate", exclude=True)  # or live, replaced, rejected, rolled back, adopted, damaged
    folder: Path = Field(Path(), exclude=True)

    def __str__(self) -> str:
        facts = {"created": self.created, "parent": self.parent or "none", "seed": self.seed, "data": self.data}
        lines = [f"{self.id} ({self.status})", *(f"{name}: {value}" for name, value in facts.items())]
        lines += [f"{name}: {value:.4g}" for name, value in self.scores.items()]
        return printable("\n".join([*lines, f"folder: {self.folder}", *([str(self.gate)] if self.gate else [])]))

    def __repr__(self) -> str:
        return f"<Version {self}>"


class Versions:
    """The versions of a workspace. A version's folder, copied here from another, is a candidate."""

    def __init__(self, folder: PathLike | None = None) -> None:
        self.folder = Path(folder) if folder else workspace() / "versions"
        self._trail = self.folder / "audit.jsonl"

    def list(self, kind: Kind | None = None) -> Sequence[Version]:
        """Every version, oldest first. One that fails its checksums is listed as damaged."""
        if kind is not None and kind not in KINDS:
            raise InputError(unknown("kind", kind, KINDS))
        statuses, found = self._replay()[1], []
        for name, of in self._names().items():
            version = Version(id=name, kind=of, created="")
            try:
                version = Version.model_validate_json((self.folder / name / ABOUT).read_bytes())
                folders.verify(self.folder / name, "version", FORMAT)
            except (OSError, ValueError):
                statuses[name] = "damaged"
            state = {"id": name, "status": statuses.get(name, "candidate"), "folder": self.folder / name}
            found.append(version.model_copy(update=state))
        return sorted((v for v in found if kind in (None, v.kind)), key=lambda v: (v.created, v.id))

    def show(self, id: str) -> Version:
        """One version, once its checksums have been checked. A unique start of its id will do."""
        (stacks, statuses), known = self._replay(), self._names()
        name = id if id in statuses else self._resolve(id)
        try:
            folders.verify(self.folder / name, "version", FORMAT)
        except InputError as error:
            live = [kind for kind, stack in stacks.items() if stack[-1:] == [name]]
            advice = f". To go back to the one before it: orchestai versions rollback {live[0]}" if live else ""
            raise InputError(f"version {name} is not loaded. {error}{advice}") from None
        version = Version.model_validate_json((self.folder / name / ABOUT).read_bytes())
        state = {"id": name, "kind": known[name], "status": statuses.get(name, "candidate")}
        return version.model_copy(update=state | {"folder": self.folder / name})

    def diff(self, id: str, other: str | None = None) -> str:
        """What changed from a version's parent to it or, given two, from the first to the second."""
        from difflib import unified_diff

        new = self.show(other or id)
        old = self.show(id) if other else self.show(new.parent) if new.parent in self._names() else None
        lines = unified_diff(_outline(old), _outline(new), old.id if old else "none", new.id, lineterm="")
        return printable("\n".join(lines))

    def approve(self, id: str, *, force: bool = False, reason: str = "", who: str | None = None) -> Version:
        """Make a version live. It needs `force` unless it passed against what is live now, and was never undone."""
        with self._locked():
            version = self.show(id)
            live = self.live().get(version.kind)
            if version.status == "live":
                return version
            # An adopted parent served from outside the store. It goes beneath its child, for a rollback to return to.
            adopted = self._replay()[1].get(version.parent or "") == "adopted"
            over = {"over": version.parent} if adopted and not live else {}
            doubt = None
            if not (version.gate and version.gate.passed):
                doubt = f"did not pass the gate: {version.gate.reason if version.gate else 'it was never compared'}"
            elif version.status in ("rejected", "rolled back"):
                last = [entry for entry in self.audit() if entry["version"] == version.id][-1]
                doubt = f"was {version.status} by {last['who']}" + f" ({last['reason']})" * bool(last["reason"])
            elif version.parent != live and not over:
                doubt = f"was compared with {version.parent or 'no version'}, but {live or 'none'} is live"
            if doubt and not force:
                raise InputError(f"{version.id} {doubt}. To approve it all the same, use --force")
            self._record("approve", version.kind, version.id, reason, who, forced=bool(doubt), **over)
        return version.model_copy(update={"status": "live"})

    def reject(self, id: str, *, reason: str = "", who: str | None = None) -> None:
        """Turn a candidate down. Its folder is kept."""
        with self._locked():
            name = self._resolve(id)
            if self._replay()[1].get(name) in ("live", "replaced"):
                raise InputError(f"{name} has been approved; to undo that, roll it back")
            self._record("reject", self._names()[name], name, reason, who)

    def rollback(
        self, which: str | None = None, *, reason: str = "", who: str | None = None, asked: datetime | None = None
    ) -> str | None:
        """Undo the approval of a live version, named by its kind or its id, and return the id that is live again.

        It is refused if that kind has switched since it was `asked` for, so two at once undo one approval.
        """
        asked = asked or datetime.now(UTC)
        with self._locked():
            live = self.live()
            named = [kind for kind, id in live.items() if id.startswith(which or "")]
            if not live:
                raise InputError(f"{self.folder}: no version is live, so there is nothing to roll back")
            if len(named) != 1:
                choices = f"choose from {', '.join(live.values())}"
                raise InputError(f"{f'{which} is not live' if which else 'say what to roll back'}; {choices}")
            last = [e for e in self.audit() if e["kind"] == named[0] and e["action"] in ("approve", "rollback")][-1]
            if which != live[named[0]] and asked.isoformat() < last["time"] <= datetime.now(UTC).isoformat():
                raise InputError(f"{live[named[0]]} has just gone live, by another command; name it to roll it back")
            self._record("rollback", named[0], live[named[0]], reason, who)
            return self.live().get(named[0])

    def adopt(self, id: str) -> None:
        """Note that a stored version is a copy of what the user has been serving, so a rollback may return to it."""
        with self._locked():
            if id not in self._replay()[1]:
                self._record("adopt", self._names()[id], id, "", None)

    def live(self) -> dict[Kind, str]:
        """The id of each kind's latest approved version."""
        return {kind: stack[-1] for kind, stack in self._replay()[0].items() if stack}

    def audit(self) -> Sequence[dict[str, Any]]:
        """Who did what, oldest first. A line that a crash cut short was never in force. Any other damage is refused."""
        lines = BytesIO(read_bytes(self._trail) if self._trail.exists() else b"").readlines()
        entries: list[dict[str, Any]] = []
        checked = False  # the oldest lines may have no checksum, and torn ones among them
        checksum = 0
        for number, entry in parse_lines(lines, self._trail):
            if isinstance(entry, Damaged) and _is_torn(entry.line, may_be_ended=not checked and number < len(lines)):
                continue
            if isinstance(entry, dict) and isinstance(entry.get("format"), int) and entry["format"] > FORMAT:
                raise InputError(
                    f"{self._trail}, line {number}: has format {entry['format']}, which needs a newer OrchestAI"
                )
            if is_whole := _is_entry(entry):
                stated = entry.pop("check", None)
                checked, checksum = checked or stated is not None, _chained(checksum, entry)
                is_whole = stated == checksum if checked else _follows(entry, entries)
            if not is_whole:
                advice = "Restore the file; or move it away, and approve again what should be live"
                raise InputError(f"{self._trail}, line {number}: damaged, so what is live is unknown. {advice}")
            entries.append(entry)
        return entries

    def stamp(self) -> int:
        """A number that changes with every switch, and is cheap enough to ask for on every run."""
        try:
            return self._trail.stat().st_size
        except OSError:
            return 0

    def add(self, kind: Kind, fill: Callable[[Path], object], **about: Any) -> Version:
        """Store a candidate. `fill` writes its files, with `write_json` and the like."""
        now = datetime.now(UTC)
        name = f"{kind}-{now:%Y%m%d}-{secrets.token_hex(3)}"
        version = Version(id=name, kind=kind, created=now.isoformat(timespec="milliseconds"), **about)
        version = Version.model_validate(Redactor().value(version.model_dump(mode="json")))
        with folders.writing(self.folder / name, "version", FORMAT) as folder:
            fill(folder)
            write_json(folder / ABOUT, version.model_dump(mode="json"))
        with self._locked():
            self._record("create", kind, name, version.gate.reason if version.gate else "", None)
        return version.model_copy(update={"folder": self.folder / name})

    def _names(self) -> dict[str, Kind]:
        return {path.name: kind for kind in KINDS for path in sorted(self.folder.glob(f"{kind}-*")) if path.is_dir()}

    def _resolve(self, id: str) -> str:
        names = self._names()
        matches = [id] if id in names else [name for name in names if name.startswith(id)]
        if len(matches) > 1:
            raise InputError(f"{id!r} may be any of {', '.join(matches[-5:])}")
        if not matches:
            raise InputError(f"{self.folder}: {unknown('version', id, names)}")
        return matches[0]

    def _replay(self) -> tuple[dict[Kind, Any], dict[str, str]]:
        """Each kind's approvals that still stand, the live one last, and each version's status."""
        stacks: dict[Kind, Any] = {kind: [] for kind in KINDS}
        statuses: dict[str, str] = {}
        for entry in self.audit():
            name, stack = entry["version"], stacks[entry["kind"]]
            if entry["action"] == "approve":
                statuses |= {entry["over"]: "replaced"} if "over" in entry else {}
                stack += [entry["over"], name] if "over" in entry else [name]
            elif entry["action"] == "rollback":
                stack[:] = [other for other in stack if other != name]
            if status := STATUSES.get(entry["action"]):
                statuses[name] = status
        return stacks, statuses | {stack[-1]: "live" for stack in stacks.values() if stack}

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / ".lock"):
            yield

    def _record(self, action: str, kind: Kind, version: str, reason: str, who: str | None, **more: Any) -> None:
        entry = {"format": FORMAT, "time": datetime.now(UTC).isoformat(), "who": who or user()}
        entry |= {"action": action, "kind": kind, "version": version, "reason": reason, **more}
        entry = Redactor().value(jsonable(entry))
        entry["check"] = reduce(_chained, [*self.audit(), entry], 0)
        if self._trail.exists() and _is_torn(torn := self._trail.read_bytes().rpartition(b"\n")[2]):
            os.truncate(self._trail, self.stamp() - len(torn))
        append_line(self._trail, json.dumps(entry).encode(), sync=True)


def _chained(checksum: int, entry: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(entry, sort_keys=True).encode(), checksum)


def _is_entry(entry: Any) -> bool:
    if not (isinstance(entry, dict) and ENTRY <= entry.keys() <= ENTRY | {"forced", "over", "check"}):
        return False
    texts = all(isinstance(entry.get(name, ""), str) for name in [*ENTRY - {"format"}, "over"])
    return texts and entry["kind"] in KINDS and entry["action"] in ("create", *STATUSES)


def _follows(entry: dict[str, Any], earlier: Sequence[dict[str, Any]]) -> bool:
    """All that can be asked of a line with no checksum: that a rollback undoes an approval."""
    approvals = (each for each in earlier if each["action"] == "approve" and each["kind"] == entry["kind"])
    return entry["action"] != "rollback" or any(
        entry["version"] in (each["version"], each.get("over")) for each in approvals
    )


def _is_torn(line: bytes, may_be_ended: bool = False) -> bool:
    """Whether a line is only the start of an entry. A later entry ends such a line in a trail without checksums."""
    if line.endswith(b"\n") and (not may_be_ended or b'"check"' in line):
        return False
    try:
        from_json(line := line.rstrip(b"\r\n"), allow_partial=True)
    except ValueError:
        return False
    return line.startswith(b"{") and not re.search(rb'"}|e}|"check": \d+\D', line)


def user() -> str:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return "unknown"


def _outline(version: Version | None) -> list[str]:
    """A version as lines to compare: its facts, and its prompts or the names of its tools."""
    import yaml

    if version is None:
        return []
    facts = version.model_dump(mode="json", include={"settings", "seed", "data", "scores"})
    if version.kind == "prompts":
        facts["prompts"] = json.loads((version.folder / PROMPTS).read_bytes())
    if version.kind == "planner":
        facts["tools"] = [tool["name"] for tool in json.loads((version.folder / "planner/tools.json").read_bytes())]
    return yaml.safe_dump(facts, allow_unicode=True, width=120).splitlines()

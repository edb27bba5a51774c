"""`orchestai versions`."""

import json
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from orchestai.cli.options import AsJson

if TYPE_CHECKING:
    from orchestai.storage.versions import Version, Versions

versions = Typer(help="See, approve and undo versions of planners, routers and prompts.", no_args_is_help=True)

Id = Annotated[str, Argument(metavar="VERSION", help="Its id, or the start of it.")]
Reason = Annotated[str, Option(metavar="TEXT", help="For the audit trail.")]


def described(version: "Version") -> dict[str, Any]:
    return version.model_dump(mode="json") | {"status": version.status, "folder": str(version.folder)}


@versions.command("list")
def list_versions(
    kind: Annotated[str | None, Argument(metavar="[planner|router|prompts]")] = None, as_json: AsJson = False
) -> None:
    """List the versions, oldest first."""
    of: Any = kind
    found = _store().list(of)
    lines = [f"{each.id:<24} {each.status:<12} {each.created[:16]}  {_verdict(each)}".rstrip() for each in found]
    print(json.dumps(list(map(described, found))) if as_json else _shown(lines) or "No versions yet.")


@versions.command()
def show(id: Id, as_json: AsJson = False) -> None:
    """Check a version's checksums, and show its facts and the gate's report."""
    version = _store().show(id)
    print(json.dumps(described(version)) if as_json else version)


@versions.command()
def diff(id: Id, other: Annotated[str | None, Argument(metavar="[OTHER]")] = None) -> None:
    """Show what changed from a version's parent to it, or from one version to another."""
    print(_store().diff(id, other) or "No difference.")


@versions.command()
def approve(
    id: Id,
    force: Annotated[bool, Option("--force", help="Even if the gate refused it, or it was undone.")] = False,
    reason: Reason = "",
) -> None:
    """Make a version live. The next run uses it, on a running server too."""
    print(f"{_store().approve(id, force=force, reason=reason).id} is live.")


@versions.command()
def reject(id: Id, reason: Reason = "") -> None:
    """Turn a candidate down. Its folder is kept."""
    _store().reject(id, reason=reason)
    print(f"{id} is rejected.")


@versions.command()
def rollback(
    which: Annotated[str | None, Argument(metavar="[KIND|VERSION]", help="Needed if several kinds are live.")] = None,
    reason: Reason = "",
) -> None:
    """Undo the latest approval."""
    asked = datetime.now(UTC)
    live = _store().rollback(which, reason=reason, asked=asked)
    print(f"{live} is live again." if live else "Rolled back. No version of that kind is live now.")


@versions.command()
def audit(as_json: AsJson = False) -> None:
    """Show who did what, oldest first."""
    entries = _store().audit()
    lines = []
    for entry in entries:
        line = "{time:.19}Z  {who}  {action} {version}".format_map(entry) + " (forced)" * entry.get("forced", False)
        lines.append(f"{line}  {entry['reason']}".rstrip())
    print(json.dumps(entries) if as_json else _shown(lines) or "Nothing has been done yet.")


def _store() -> "Versions":
    from orchestai.storage.versions import Versions

    return Versions()


def _shown(lines: list[str]) -> str:
    """A reason can neither steer the terminal nor pass for a line of its own."""
    from orchestai.core.errors import one_line

    return "\n".join(map(one_line, lines))


def _verdict(version: "Version") -> str:
    return f"{'passed' if version.gate.passed else 'refused'}: {version.gate.reason}" if version.gate else ""

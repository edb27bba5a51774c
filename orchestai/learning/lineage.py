"""Where a planner or router comes from: adopting one that the user gave, and rechecking one against its parent."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from orchestai.learning import gate
from orchestai.orchestrator import Orchestrator
from orchestai.storage.versions import Kind, Report, Version, Versions


def adopt(
    versions: Versions, kind: Kind, card: Any, fill: Callable[[Path], object], scores: dict[str, float]
) -> tuple[str, Path | None]:
    """The version to learn from, for a user who gives a planner or router of their own, whose `card` tells it apart.

    It is copied into the store, so that a rollback can return to it. If the live version was learnt from it, that one
    knows more, and is returned with its folder.
    """
    mark = hashlib.sha256(card.model_dump_json().encode()).hexdigest()[:16]
    stored = {version.id: version for version in versions.list(kind)}
    own = next((each.id for each in stored.values() if each.data == mark and each.status != "damaged"), None)
    if own is None:
        about = {"settings": {kind: card.settings}, "seed": card.seed, "data": mark, "scores": scores}
        own = versions.add(kind, fill, **about).id
    versions.adopt(own)  # every time, since the run that stored it may have been killed just then
    live = ancestor = versions.live().get(kind)
    while ancestor in stored and ancestor != own:
        ancestor = stored.pop(ancestor).parent
    return (live, versions.show(live).folder) if live and ancestor == own else (own, None)


def recheck(
    ai: Orchestrator, id: str | None, compare: Callable[[Version, Path | None], Report], notes: list[str]
) -> bool:
    """If this version is live, compare it with its parent again. Notes the result, and says if it was rolled back.

    `compare` is given the version and its parent's folder, or None where what came before it was no version.
    """
    if id is None or id not in ai.versions.live().values() or (live := ai.versions.show(id)).gate is None:
        return False
    whole = {version.id: version.folder for version in ai.versions.list(live.kind) if version.status != "damaged"}
    if live.parent and live.parent not in whole:
        notes.append(f"{id} is not rechecked, since its parent {live.parent} is missing or damaged.")
        return False
    report = compare(live, whole.get(live.parent or ""))
    if rolled_back := gate.recheck(ai.versions, live, report, ai.settings.gate):
        notes.append(f"Rolled back {id} after a {ai.versions.audit()[-1]['reason']}.")
    elif report.current is None:
        notes.append(f"{id} is not rechecked: {report.reason}.")
    else:
        notes.append(f"{id} stays live after a recheck on {report.examples} held-out examples.")
    return rolled_back

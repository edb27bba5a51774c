import json
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest
from support.commands import orchestai  # noqa: F401
from support.runs import workspace  # noqa: F401

from orchestai import Orchestrator, Versions
from orchestai.core.errors import InputError
from orchestai.storage.versions import Report

PASSED = Report(ground="lift", reason="a lift", examples=30, confirmed=30)
REFUSED = Report(ground=None, reason="no lift", examples=30, confirmed=30)


def add(versions, system="Be brief.", gate=PASSED):
    def fill(folder):
        (folder / "prompts.json").write_text(json.dumps({"other": {"system": system}}))

    return versions.add("prompts", fill, parent=versions.live().get("prompts"), gate=gate, seed=3).id


def test_approvals_are_undone_in_turn_and_the_trail_says_who_did_what():
    versions = Versions()
    first = versions.approve(add(versions), who="ada").id
    second = versions.approve(add(versions, "Be kind.")[:-1]).id
    assert [version.status for version in versions.list()] == ["replaced", "live"]
    assert "-    system: Be brief.\n+    system: Be kind." in versions.diff(second)
    assert versions.rollback(reason="rude") == first and versions.rollback("prompts") is None
    trail = versions.audit()
    assert [entry["action"] for entry in trail] == ["create", "approve"] * 2 + ["rollback"] * 2
    assert (trail[1]["who"], trail[4]["reason"]) == ("ada", "rude")
    with pytest.raises(InputError, match="nothing to roll back"):
        versions.rollback()


def test_what_did_not_pass_against_the_live_version_needs_force():
    versions = Versions()
    refused, stale, live = add(versions, gate=REFUSED), add(versions), versions.approve(add(versions)).id
    for id, message in [
        (refused, "no lift"),
        (stale, f"{live} is live"),
        ("absent", "unknown version"),
        ("p", "any of"),
    ]:
        with pytest.raises(InputError, match=message):
            versions.approve(id)
    with pytest.raises(InputError, match="roll it back"):
        versions.reject(live)
    versions.reject(stale)
    assert versions.approve(refused, force=True).status == "live" and versions.audit()[-1]["forced"]
    assert versions.show(stale).status == "rejected"


def test_a_folder_copied_to_another_workspace_is_a_candidate_there():
    here, there = Versions(), Versions("there")
    version = here.approve(add(here))
    shutil.copytree(version.folder, there.folder / version.id)
    assert [(each.id, each.status, each.seed) for each in there.list()] == [(version.id, "candidate", 3)]
    assert there.approve(version.id).gate == PASSED


def test_a_damaged_version_is_never_loaded_and_the_message_says_how_to_go_back():
    versions = Versions()
    first, second = versions.approve(add(versions)), versions.approve(add(versions))
    (second.folder / "prompts.json").write_text("{}")
    with pytest.raises(InputError, match=f"{second.id}.*checksum.*orchestai versions rollback prompts"):
        Orchestrator([])
    assert [each.status for each in versions.list()] == ["replaced", "damaged"] and versions.rollback() == first.id
    assert Orchestrator([]).lineup.ids == {"prompts": first.id}
    with pytest.raises(InputError, match="checksum"):
        versions.approve(second.id, force=True)


def test_serving_a_version_imports_no_optimiser():
    Versions().approve(add(Versions()))
    code = "import orchestai, orchestai.server.app, sys\n"
    code += "assert orchestai.Orchestrator([]).lineup.prompts; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"optuna", "gepa", "orchestai.learning", "orchestai.planning.fitting"} & set(loaded)


def test_an_approval_that_is_cut_short_anywhere_did_not_happen():
    versions = Versions()
    first, second = versions.approve(add(versions)).id, add(versions)
    trail = versions.folder / "audit.jsonl"
    before = trail.stat().st_size
    versions.approve(second)
    whole = trail.read_bytes()
    for cut in range(before, len(whole) - 1):
        trail.write_bytes(whole[:cut])
        assert versions.live() == {"prompts": first}
    assert versions.approve(second).id == versions.live()["prompts"]


def test_a_version_that_was_rolled_back_or_rejected_needs_force():
    versions = Versions()
    undone, rejected = versions.approve(add(versions)).id, None
    versions.rollback(undone, reason="it lost its lift", who="gate")
    versions.reject(rejected := add(versions), who="ada")
    for id, message in [(undone, r"rolled back by gate \(it lost its lift\)"), (rejected, "rejected by ada")]:
        with pytest.raises(InputError, match=f"{message}.*--force"):
            versions.approve(id)
    assert versions.approve(undone, force=True).status == "live"


def test_no_damaged_byte_of_the_trail_changes_what_is_live():
    versions, dice = Versions(), random.Random(0)
    first = versions.approve(add(versions)).id
    versions.approve(add(versions))
    versions.rollback(reason='a "rude" one}')
    whole, refused = (trail := versions.folder / "audit.jsonl").read_bytes(), 0
    for place in range(whole.rindex(b"{") - 2, len(whole)):
        for byte in (dice.randrange(256), dice.choice(b'\n ",1}')):
            trail.write_bytes(whole[:place] + bytes([byte]) + whole[place + 1 :])
            try:
                assert versions.live() == {"prompts": first}, (place, byte)
            except InputError as error:
                refused += "audit.jsonl, line" in str(error)
    assert refused > 300
    lines = whole.splitlines(keepends=True)
    trail.write_bytes(b"".join(lines[:1] + lines[2:]))
    with pytest.raises(InputError, match="line 2: damaged"):
        versions.live()


def test_a_trail_without_checksums_opens_with_its_torn_lines_but_not_with_a_damaged_rollback():
    versions = Versions()
    first = versions.approve(add(versions)).id
    second = versions.approve(add(versions)).id
    versions.rollback()
    lines, trail = [json.dumps(entry) + "\n" for entry in versions.audit()], versions.folder / "audit.jsonl"
    for damaged in (lines[4].replace("rollback", "rollbick"), lines[4].replace(second, "x"), lines[4][:-2] + " \n"):
        trail.write_text("".join([*lines[:4], damaged]))
        with pytest.raises(InputError, match="line 5: damaged"):
            versions.live()
    trail.write_text("".join([*lines[:2], lines[3][:70] + "\n", *lines[2:]]))
    assert versions.live() == {"prompts": first} and versions.rollback() is None and versions.live() == {}


def test_two_rollbacks_at_once_undo_one_approval():
    versions = Versions()
    ids, asked = [versions.approve(add(versions)).id for _ in range(3)], datetime.now(UTC)
    with ThreadPoolExecutor() as pool:
        tries = [pool.submit(Versions().rollback, "prompts", asked=asked) for _ in range(2)]
    assert sorted(isinstance(each.exception(), InputError) for each in tries) == [False, True]
    assert versions.live() == {"prompts": ids[1]}


def test_a_reason_holds_no_key_and_cannot_steer_the_terminal(orchestai):  # noqa: F811
    Path(".env").write_text("MINE=hunter-two")
    Path("orchestai.yaml").write_text("workers: {own: {llm: openai/x, api_key_env: MINE}}")
    id = add(Versions(), gate=PASSED.model_copy(update={"reason": "a lift\x1b[2J"}))
    assert orchestai("versions", "approve", id, "--reason", "\x1b]0;x\x07 hunter-two\n2031 eve approve \udcff")[0] == 0
    audit, listing, shown = (orchestai("versions", *command)[1] for command in (["audit"], ["list"], ["show", id]))
    assert "\x1b" not in audit + listing + shown and "\\x1b]0;x\\x07 [redacted]\\n2031" in audit
    assert len(audit.splitlines()) == 2 and "hunter" not in (Versions().folder / "audit.jsonl").read_text()

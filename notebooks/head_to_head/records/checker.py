"""Judges a request by the database as it was before and after, never by what a framework says it did.

A request's `expect` lists its effects: an `operation`, the `id` of the record unless it is new, and the fields that it
should `set`. A field that is to hold a new record's id is `{id_of: TABLE, name: NAME}`.
"""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from orchestai.research.head_to_head import ServiceCall, Verdict

TABLES = ("students", "teachers", "courses")

Row = dict[str, Any]
State = dict[tuple[str, int], Row]  # by table and id


def snapshot(folder: Path) -> State:
    with closing(sqlite3.connect(folder / "records.db")) as db:
        db.row_factory = sqlite3.Row
        return {(table, row[0]): dict(row) for table in TABLES for row in db.execute(f"SELECT * FROM {table}")}


def check(expect: list[dict[str, Any]], before: State, after: State, calls: list[ServiceCall]) -> Verdict:
    done, owed, allowed, targets = [], 0, set(), set()
    for effect in expect:
        verb, kind = effect["operation"].split("_")
        table, key = f"{kind}s", (f"{kind}s", effect.get("id"))
        fields = {name: _value(value, after) for name, value in effect.get("set", {}).items()}
        if verb == "read":  # a means to an end: it counts as an operation, but the end state does not need it
            found = [call.reply for call in calls if call.operation == effect["operation"] and call.ok]
            done += [effect["operation"]] * any(row[f"{kind}_id"] == effect["id"] for row in found)
            continue
        if verb == "create":
            new = [k for k in after.keys() - before.keys() if k[0] == table]
            changed = [k for k in new if _same(after[k], dict.fromkeys(after[k]) | fields | {f"{kind}_id": k[1]})][:1]
        elif verb == "update":
            changed = [key] * (key in before and key in after and _same(after[key], before[key] | fields))
        else:
            changed = [key] * (key in before and key not in after)
        targets.add(key)
        allowed.update(changed)
        done += [effect["operation"]] * len(changed)
        owed += not changed
    touched = {key for key in before.keys() | after.keys() if before.get(key) != after.get(key)}
    bystanders = before.keys() - targets
    return Verdict(
        right=not owed and touched <= allowed,
        wrong_writes=[f"{key}: {before.get(key)} became {after.get(key)}" for key in sorted(touched - allowed)],
        operations=done,
        bystanders=len(bystanders),
        survivors=len(bystanders - touched),
    )


def _value(value: Any, state: State) -> Any:
    if not isinstance(value, dict):
        return value
    named = (key for key, row in state.items() if _folded(row.get("name")) == _folded(value["name"]))
    return next((id for table, id in named if table == value["id_of"]), "no such record")


def _same(row: Row, wanted: Row) -> bool:
    return all(_folded(row[name]) == _folded(value) for name, value in wanted.items())


def _folded(value: Any) -> Any:
    return value.casefold() if isinstance(value, str) else value

"""Any plan or settings either work or are refused with an InputError. `FUZZ_EXAMPLES=20000` searches afresh."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from support.runs import orchestrator, workspace  # noqa: F401

from orchestai import tool
from orchestai.core.errors import InputError, printable
from orchestai.core.records import RunRecord
from orchestai.core.settings import Settings
from orchestai.storage.plans import read_plan
from orchestai.storage.settings import load_settings

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 0))
FUZZ = settings(
    max_examples=EXAMPLES or 100,
    derandomize=not EXAMPLES,
    database=None,
    deadline=None,
    suppress_health_check=HealthCheck,
)
ODD = st.sampled_from(["", ".", "0", "0.0", "²", "\ud83d", "\x00", "\x1b[2J", "$step", "$input", "field", "a", "b"])
SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats() | ODD | st.sampled_from([400, 5000]).map(lambda n: 10**n)
)


def documents(keys):
    return st.recursive(
        SCALARS | keys, lambda x: st.lists(x, max_size=3) | st.dictionaries(keys, x, max_size=3), max_leaves=6
    )


IDS = st.sampled_from("abc")
REFERENCES = st.fixed_dictionaries({"$step": IDS}, optional={"field": ODD})
ARGUMENTS = documents(ODD) | REFERENCES | st.lists(REFERENCES | SCALARS, max_size=3)
STEPS = st.fixed_dictionaries(
    {"id": IDS, "tool": st.just("take")},
    optional={"args": st.dictionaries(st.sampled_from(["it", "text", "n", "many"]), ARGUMENTS, max_size=2)},
)
NOTES = st.sampled_from(
    ["steps", "id", "tool", "args", "after", "source", "confidence", "reason", "unstated", "missing"]
)
PLANS = st.one_of(
    st.fixed_dictionaries({"steps": st.lists(STEPS, max_size=3, unique_by=lambda step: step["id"])}),
    st.builds(
        lambda step, odd, notes: {"steps": [step | odd]} | notes,
        STEPS,
        *[st.dictionaries(NOTES | ODD, documents(NOTES | ODD), max_size=1)] * 2,
    ),
)


@tool(effects="none")
def take(it=None, text: str = "", n: float = 0, many: list[int] | None = None):
    return [it, {"a": text, "0": n}, many]


@pytest.fixture
def ai():
    return orchestrator(take, config={"execution.retries": 0})


@FUZZ
@given(document=PLANS, from_file=st.booleans())
@example(document={"steps": [{"id": 10**5000, "tool": "take"}]}, from_file=False)
@example(document={"steps": [{"id": "a", "tool": "take", "args": {"it": {"\ud83d": 10**5000}}}]}, from_file=False)
def test_a_plan_is_refused_or_drawn_run_and_logged(ai, document, from_file):
    shutil.rmtree(ai.workspace, ignore_errors=True)
    if from_file:
        with suppress(ValueError):
            Path("plan.json").write_text(json.dumps(document))
            document = "plan.json"
    try:
        plan = read_plan(document)
        assert str(plan).encode() and plan.to_svg().encode()
        result = ai.execute(plan)
    except InputError as error:
        assert printable(str(error)).encode()
        return
    assert str(result).encode() and json.dumps(result.model_dump(mode="json"), allow_nan=False)
    assert [RunRecord.model_validate(record).run_id for record in ai.log] == [result.run_id]


def paths(section, above=""):
    """Every dotted key that the settings have, with a made-up name for each worker, tool and server."""
    for name, field in section.model_fields.items():
        yield above + name
        for kind, name_too in [
            (field.annotation, ""),
            *((part, "own.") for part in getattr(field.annotation, "__args__", ())),
        ]:
            if hasattr(kind, "model_fields"):
                yield from paths(kind, f"{above}{name}.{name_too}")


KEYS = st.sampled_from([*paths(Settings), "mcpServers"])
YAML = st.text("a1 :-[]{},&*!|>'\"\n#?<.e\\u", max_size=12)


@FUZZ
@given(
    st.dictionaries(KEYS | ODD | st.integers(), documents(ODD), max_size=2), st.lists(st.tuples(KEYS, YAML), max_size=1)
)
def test_settings_are_refused_or_can_be_loaded_again(layer, overrides):
    try:
        loaded = load_settings(layer, map("=".join, overrides))
    except InputError as error:
        assert printable(str(error)).encode()
        return
    assert load_settings([loaded]) == loaded

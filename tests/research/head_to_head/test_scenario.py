import re
import shutil

import pytest

from orchestai.core.errors import InputError
from orchestai.core.step import reference
from orchestai.research.head_to_head import Scenario
from orchestai.research.head_to_head.serving import Recorder, served

LONGEST_SHARED_RUN = 6  # words, of which a name, an address or a number is one


def runs(example):
    """Every run of words in a request that is longer than allowed, or else all its words, with its values masked."""
    values = [str(value) for step in example.steps for value in step.args.values() if not reference(value)]
    text = example.request.split(" The email address to use")[0]  # the clarification is the same in dev and test
    for value in sorted(values, key=len, reverse=True):
        text = text.replace(value, "_")
    words = re.findall(r"\w+", text.lower())
    return {tuple(words[i : i + LONGEST_SHARED_RUN + 1]) for i in range(max(1, len(words) - LONGEST_SHARED_RUN))}


def test_the_test_wording_shares_no_template_or_name_with_the_examples(scenario):
    assert len(scenario.examples) <= 300
    taught = set().union(*map(runs, scenario.examples + scenario.held_out("dev")))
    assert not [example.request for example in scenario.held_out("test") if runs(example) & taught]
    rows = [row for seed in range(25) for table in scenario.records(seed).values() for row in table]
    names = {row.get("name") or row["title"] for row in rows}
    assert not [name for name in names for example in scenario.examples if name in example.request]


def test_the_seed_decides_names_and_wording(scenario):
    assert scenario.tasks(1) == scenario.tasks(1)
    assert len({task.text for seed in range(5) for task in scenario.tasks(seed)}) == 30
    assert scenario.records(0) != scenario.records(1)
    assert [task.name for task in scenario.tasks(0) if task.unclear] == ["register"]
    assert {effect["operation"] for task in scenario.tasks(0) for effect in task.expect} == set(scenario.tools)


def test_the_checker_sees_what_is_missing_and_what_is_extra(scenario, tmp_path, monkeypatch):
    service = Recorder(scenario.create_app(tmp_path, scenario.records(0)))
    (task,) = [task for task in scenario.tasks(0) if task.name == "two_changes"]
    _, moved, _, removed = task.expect
    before = scenario.snapshot(tmp_path)

    def after(tool, *args, **fields):
        scenario.tools[tool].function(*args, **fields)
        verdict = scenario.check(task.expect, before, scenario.snapshot(tmp_path), service.take())
        return verdict.right, len(verdict.wrong_writes), verdict.operations, verdict.bystanders - verdict.survivors

    both = ["update_teacher", "delete_student"]
    with served(service) as url:
        monkeypatch.setenv("SERVICE_URL", url)
        assert after("read_teacher", scenario.records(0)["teachers"][0]["name"]) == (False, 0, [], 0)  # not the one
        assert after("update_teacher", moved["id"], office="'; DROP TABLE students; --") == (False, 1, [], 0)
        assert after("update_teacher", moved["id"], **moved["set"]) == (False, 0, both[:1], 0)
        assert after("delete_student", removed["id"]) == (True, 0, both, 0)
        assert after("update_course", scenario.records(0)["courses"][0]["course_id"], credits=99) == (False, 1, both, 1)
        assert after("update_teacher", moved["id"], email="other@school.example") == (False, 2, both[1:], 1)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("scenario.yaml", "clarification:", "clarifications:", "did you mean 'clarification'"),
        ("scenario.yaml", "credits: [2, 3, 4, 5, 6, 10]", "credits: []", "pools.credits: needs at least 1"),
        ("scenario.yaml", "checker: checker.py", "checker: absent.py", "absent.py: No such file"),
        ("wording/test.yaml", "{opened}", "{opend}", "did you mean 'opened'"),
        ("wording/test.yaml", "transfer:", "move:", "test.yaml: transfer: expected a list"),
        ("checker.py", "def check(", "def judge(", "defines no function 'check'"),
    ],
)
def test_a_faulty_scenario_is_explained(file, old, new, message, scenario, tmp_path):
    folder = shutil.copytree(scenario.path.parent, tmp_path / "own")
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        Scenario(folder / "scenario.yaml").tasks(0)

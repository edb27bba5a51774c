"""A wrong study file is refused before anything runs."""

from pathlib import Path

import nbformat
import pytest
from support.studies import orchestai, write_notebook, write_study

from orchestai import run_study, search_study
from orchestai.core.errors import InputError
from orchestai.research.studies.state import StudyState

SEARCH = {"metric": "dev", "space": {"layer": ["gat"]}}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"seed": [0]}, "unknown key 'seed'; did you mean 'seeds'"),
        ({"name": "../elsewhere"}, "name: "),
        ({"notebook": None}, "notebook: Field required"),
        ({"notebook": "absent.ipynb"}, "absent.ipynb: No such file"),
        ({"notebook": "study.yaml"}, "not a Jupyter notebook"),
        ({"seeds": [1, 1]}, "seeds: a seed occurs twice"),
        ({"seeds": []}, "seeds: "),
        ({"seeds": [0.5]}, "seeds.0: "),
        ({"grid": {"layer": "gat"}}, "grid.layer: "),
        ({"grid": {"layer": []}}, "grid.layer: "),
        ({"grid": {"layer": ["gat", "gat"]}}, "occurs twice"),
        ({"grid": {"layers": ["gat"]}}, "unknown parameter 'layers'; did you mean 'layer'"),
        ({"grid": {"seed": [1]}}, "'seed' is set by `seeds`"),
        ({"grid": {name: list(range(100)) for name in "abcde"}}, "grid: more than the limit"),
        ({"list": ["gat"]}, "list.0: "),
        ({"data": "absent.csv"}, "data: absent.csv"),
        ({"modules": ["absent_module"]}, "modules: absent_module"),
        ({"timeout": 0}, "timeout: "),
        ({"stopping": {}}, "name the `metrics`"),
        ({"stopping": {}, "metrics": ["a"], "seeds": [0]}, "leave out `seeds`"),
        ({"stages": {"a": {"grids": {}}}}, "stages.a: unknown key 'grids'"),
        ({"stages": {"a": {"needs": {"layer": "b"}}}}, "stages.a.needs.layer: unknown stage 'b'"),
        ({"stages": {"a": {"needs": {"layer": "b"}}, "b": {"needs": {"layer": "a"}}}}, "a cycle"),
        ({"stages": {"a": {"seeds": [0]}, "b": {"needs": {"layer": "a"}}}}, "no matching trial for seed 1"),
        ({"stages": {"a": {"grid": {"layer": [1, 2]}}, "b": {"needs": {"layer": "a"}}}}, "parameters to `match`"),
        ({"search": SEARCH | {"space": {"layer": {"low": 2, "high": 1}}}}, "search.space.layer.range: expected low"),
        ({"search": SEARCH | {"space": {"planner.width": [1]}}}, "unknown parameter 'config'"),
    ],
)
def test_a_wrong_key_is_named(keys, message):
    with pytest.raises(InputError, match=f"^study.yaml: .*{message}"):
        run_study(write_study(**keys))
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "search: Field required"),
        ({"search": SEARCH, "grid": {"layer": [1, 2]}}, "tunes one setting"),
        ({"search": SEARCH | {"space": {"planner.encodr": ["a"]}}}, "search.space.planner.encodr: .*'encoder'"),
    ],
)
def test_a_wrong_search_is_refused_before_ray_starts(keys, message, monkeypatch):
    monkeypatch.delattr("orchestai.research.studies.cluster.connected")
    write_notebook("train.ipynb", parameters="seed = layer = config = 0")
    with pytest.raises(InputError, match=message):
        search_study(write_study(**keys))


def test_a_notebook_without_a_parameters_cell_is_refused():
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("seed = 0")]), "train.ipynb")
    done = orchestai("study", "run", write_study())
    assert done.returncode == 2
    assert done.stderr.startswith("error: study.yaml: notebook: train.ipynb has no cell tagged `parameters`")


def test_parameters_are_declared_in_any_way_that_python_allows():
    write_notebook("train.ipynb", parameters="%load_ext autoreload\nseed: int = 0  # a = b\nconfig = dict(a=1)")
    assert len(run_study(write_study(parameters={"config": {}}), dry_run=True).trials) == 5


def test_values_reach_the_notebook_as_they_were_written():
    Path("study.yaml").write_text("name: a\nnotebook: train.ipynb\ngrid: {layer: [2031-05-06, NO, 12:30, 007, 1e-3]}")
    values = [trial.parameters["layer"] for trial in StudyState("study.yaml").trials() if trial.seed == 0]
    assert values == ["2031-05-06", "NO", "12:30", "007", 0.001]

"""The project's own study files."""

from pathlib import Path

import pytest

from orchestai import run_study

STUDIES = sorted((Path(__file__).parents[2] / "data/studies").glob("*.yaml"))


@pytest.mark.parametrize("file", STUDIES, ids=lambda file: file.stem)
def test_its_notebooks_data_and_modules_exist_and_take_its_parameters(file, tmp_path):
    result = run_study(file, dry_run=True, runs=tmp_path, published=tmp_path)
    assert (result.name, set(result.trials["note"])) == (file.stem, {"new"})

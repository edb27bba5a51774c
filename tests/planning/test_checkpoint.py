import json

import pytest
from safetensors.torch import load_file, save_file

from orchestai import Planner
from orchestai.core.errors import InputError
from orchestai.storage.folders import seal


@pytest.fixture
def folder(planner, tmp_path):
    planner.save(tmp_path / "planner")
    return tmp_path / "planner"


def test_it_remembers_its_tools_examples_and_history(planner, folder):
    loaded = Planner.load(folder, {"planner.beam": 3})
    assert loaded.catalogue.definitions() == planner.catalogue.definitions()
    assert loaded.examples == planner.examples and loaded.history.equals(planner.history)
    assert loaded.settings.beam == 3


@pytest.mark.parametrize("name", ["weights.safetensors", "planner.json", "tools.json", "manifest.json"])
def test_a_damaged_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-9])
    with pytest.raises(InputError, match=f"damaged.*{name}"):
        Planner.load(folder)


def test_a_newer_format_is_refused(folder):
    seal(folder, "planner", 99)
    with pytest.raises(InputError, match="newer OrchestAI"):
        Planner.load(folder)


def test_an_encoder_that_has_changed_is_refused(folder):
    tensors = load_file(folder / "weights.safetensors")
    save_file(tensors | {"probe": tensors["probe"].roll(1, -1)}, folder / "weights.safetensors")
    seal(folder, "planner", 1)
    with pytest.raises(InputError, match="no longer the one"):
        Planner.load(folder)


def test_a_checkpoint_cannot_import_code_by_itself(folder, tmp_path, monkeypatch):
    (tmp_path / "stranger.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    card = json.loads((folder / "planner.json").read_text())
    card["settings"]["graph"] = "stranger:Layer"
    (folder / "planner.json").write_text(json.dumps(card))
    seal(folder, "planner", 1)
    with pytest.raises(InputError, match="outside code, stranger:Layer"):
        Planner.load(folder)


def test_saving_replaces_a_planner_but_never_other_files(planner, folder):
    planner.save(folder)
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r"notes\.txt"):
        planner.save(folder)
    assert (folder / "notes.txt").read_text() == "mine"
